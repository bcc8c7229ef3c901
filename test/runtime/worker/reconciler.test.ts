import {afterAll, expect, test} from 'vitest'
import {change} from '../../../src/lib/store/sql.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes, startMock, until} from '../../helpers/instance.js'

const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => instance.remove().then(mock.close))
const {core, worker} = instance.running
const update = (id: string, fields: string, ...values: string[]) =>
  core.database.write(() => change(`UPDATE baton_execution SET ${fields} WHERE id = ?`, ...values, id))

test('an execution whose row was taken from it stops, though no message says so', async () => {
  const workflow = await instance.deploy([nodes.hook('onReceived'), mock.node('held'), mock.node('after')])
  const release = mock.hold('held')
  await workflow.call()
  const [{query}] = await mock.reached('held')
  await update(query.execution, `status = 'canceled'`)
  expect(worker.executionIds).toEqual([query.execution])

  await instance.passTimeUntil(() => worker.isIdle)
  release()
  expect(mock.hits('after')).toEqual([])
})

test('a row that names this process, which is not running it, ends crashed on its third sighting', async () => {
  const workflow = await instance.deploy([nodes.hook('onReceived'), nodes.pause()])
  await workflow.call()
  const [{id}] = await workflow.reach('waiting')
  await until(() => worker.isIdle)
  await update(id, `status = 'running', wait_for = NULL, owner = ?`, core.owner.id)
  await worker.reconcile()
  expect((await workflow.executions())[0].status).toBe('running')

  await worker.reconcile()
  await worker.reconcile()
  const [{data}] = await workflow.executions('crashed')
  expect(data.resultData.error.message).toMatch('lost touch with the database')
})

test('a long execution that holds its claim is left alone', async () => {
  const workflow = await instance.deploy([nodes.hook('onReceived'), mock.node('long')])
  const release = mock.hold('long')
  await workflow.call()
  await mock.reached('long')
  instance.clock.advance(2000)
  for (let round = 0; round < 4; round++) await worker.reconcile()
  release()
  expect(await workflow.reach('success')).toHaveLength(1)
})
