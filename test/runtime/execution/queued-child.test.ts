import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes, startMock} from '../../helpers/instance.js'

const {hook, called, sub} = nodes

test("a parent that holds the only slot lends it to the run that is ahead of its child under the child's policy", async () => {
  const [instance, mock] = await Promise.all([LocalInstance.open({N8N_CONCURRENCY_PRODUCTION_LIMIT: '1'}), startMock()])
  onTestFinished(() => instance.remove().then(mock.close))
  const child = await instance.deploy([called()])
  await instance.must('PATCH', `/workflows/${child.id}/policy`, {concurrency: 1})
  const parent = await instance.deploy([hook('onReceived'), mock.node('first'), sub(child.id)])
  const release = mock.hold('first')
  await parent.call()
  await mock.reached('first')
  await instance.must('POST', `/workflows/${child.id}/run`, {})
  release()
  await instance.passTimeUntil(async () => (await parent.executions('success')).length)
  expect((await child.executions('success')).map(({mode}) => mode)).toEqual(['trigger', 'integrated'])
})
