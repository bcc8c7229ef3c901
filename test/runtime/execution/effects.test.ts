import {afterAll, expect, test} from 'vitest'
import {effectsOf} from '../../../src/lib/store/queries/effects.js'
import {LocalInstance} from '../../support/in-process.js'
import {nodes, startMock, until} from '../../support/instance.js'

const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => instance.remove().then(mock.close))

const {hook, set, split, code, node, called, sub, pause} = nodes
const each = (...values: string[]) => [hook('onReceived'), set(`{to: ${JSON.stringify(values)}}`), split('to')]
const post = (url: string) => node('Post', 'httpRequest', 4.2, {method: 'POST', url})

async function effects(id: string) {
  const rows = await instance.running.core.database.read(() => effectsOf(id))
  return rows.map(({place, kind, label, result}) => [place, kind, label, result !== null]).sort()
}

test('a call is committed as begun before it is made, and its result is kept until its node is saved', async () => {
  const request = post(`=${mock.url}/{{ $json.to }}?secret=1`)
  const workflow = await instance.deploy([...each('quick', 'slow'), request, mock.node('next')])
  const [releaseSlow, releaseNext] = [mock.hold('slow'), mock.hold('next')]
  await workflow.call()
  await mock.reached('slow')
  const [{id}] = await workflow.executions()
  await expect
    .poll(() => effects(id))
    .toEqual([
      ['Post:0:0', 'unrepeatable', `POST ${mock.url}/quick`, true],
      ['Post:0:1', 'unrepeatable', `POST ${mock.url}/slow`, false],
    ])

  releaseSlow()
  await mock.reached('next')
  expect(await effects(id)).toEqual(
    [0, 1].map((item) => [`next:0:${item}`, 'repeatable', `GET ${mock.url}/next`, false]),
  )
  releaseNext()
  await workflow.reach('success')
  expect(await effects(id)).toEqual([])
})

test('a node that fails keeps its results, until its execution is deleted', async () => {
  const jsCode = `await helpers.httpRequest({method: 'POST', url: '${mock.url}/paid'}); throw new Error('boom')`
  const workflow = await instance.deploy([hook(), code(jsCode)])
  await workflow.call()
  const [{id}] = await workflow.reach('error')
  expect(await effects(id)).toEqual([['Code:0:0', 'unrepeatable', `POST ${mock.url}/paid`, true]])
  await instance.must('DELETE', `/executions/${id}`)
  expect(await effects(id)).toEqual([])
})

test("a label holds no credential's secret", async () => {
  const credential = await instance.credential('httpBearerAuth', {token: 'swordfish'})
  const request = post(`${mock.url}/swordfish`)
  Object.assign(request.parameters, {authentication: 'genericCredentialType', genericAuthType: 'httpBearerAuth'})
  const workflow = await instance.deploy([hook('onReceived'), {...request, ...credential}])
  const release = mock.hold('swordfish')
  await workflow.call()
  await mock.reached('swordfish')
  const [{id}] = await workflow.executions()
  const labels = JSON.stringify(await effects(id))
  release()
  expect(labels).toContain(`POST ${mock.url}/`)
  expect(labels).not.toContain('swordfish')
})

test("children's results are effects of the node that awaits them", async () => {
  const child = await instance.deploy([called(), pause()])
  const parent = await instance.deploy([...each('a', 'b'), sub(child.id, {mode: 'each'})])
  await parent.call()
  const [[first, second], [{id}]] = [await child.reach('waiting', 2), await parent.reach('waiting')]
  await instance.must('POST', `/executions/${first.id}/resume`, {})
  expect(await until(async () => (await effects(id))[0])).toEqual(['Sub:0:0', 'child', null, true])
  await instance.must('POST', `/executions/${second.id}/resume`, {})
  await parent.reach('success')
  expect([await effects(id), (await child.executions()).length]).toEqual([[], 2])
})
