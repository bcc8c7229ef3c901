import {afterAll, expect, test} from 'vitest'
import {readTime} from '../../src/lib/cli/execution/times.js'
import {LocalInstance} from '../helpers/in-process.js'
import {call, nodes} from '../helpers/instance.js'

const instance = await LocalInstance.served()
afterAll(() => instance.remove())

const baton = (...args: string[]) => instance.command(args)
const json = async (...args: string[]) => JSON.parse((await baton(...args, '--json')).stdout)
const note = nodes.node('Note', 'executionData', 1, {
  dataToSave: {values: [{key: 'order', value: '={{ $json.body.order }}'}]},
})

test('failures are listed with their node, error and total, and are marked once they have been retried', async () => {
  const orders = await instance.deploy([nodes.hook(), note, nodes.fail('=No stock for {{ $json.body.order }}')])
  for (const order of ['4711', '4712', '4713']) await orders.call({order})
  const list = (...flags: string[]) => baton('list:executions', '--workflow', orders.id, ...flags)
  expect(await list('--since', '15m', '--limit', '2')).toMatchObject({
    stdout: expect.stringMatching(/^ID .*\n.* error .*Fail: No stock for 4713\n.*4712\n$/),
    stderr: expect.stringContaining('The newest 2 of 3 executions.'),
  })
  expect((await list('--until', '1h')).stderr).toBe('There are no such executions.\n')
  expect((await list('--search', 'FOR 4712')).stdout).toMatch(/^ID .*\n.*4712\n$/)

  const {id} = await json('inspect-execution', '--data', 'order=4711')
  const retry = await instance.must('POST', `/executions/${id}/retry`, {})
  expect((await list('--data', 'order=4711')).stdout).toMatch(new RegExp(`\n${id} +error \\(retried\\) `))
  expect((await list('--data', 'order=4711', '--unresolved', '--onlyId')).stdout).toBe(`${retry.id}\n`)
  expect((await baton('status')).stdout).toContain('3 unresolved failures')
  expect(await baton('inspect-execution', '--unresolved')).toMatchObject({code: 2, stderr: /Several executions match/})
  expect((await baton('stats')).stdout).toMatch(/ 4 +100% .*█\n\nTIMES.*\n +4 .*Fail: No stock for 471\d\n$/)
})

test('stats counts runs that are not saved, at once', async () => {
  const unsaved = await instance.deploy([nodes.hook(), nodes.sleep(0.03)], {saveDataSuccessExecution: 'none'})
  await Promise.all([unsaved.call(), unsaved.call()])
  const row = (await json('stats', '--since', '5m')).find(({workflowId}) => workflowId === unsaved.id)
  expect(row).toMatchObject({runs: 2, failed: 0, slowestNode: {name: 'Sleep'}})
  expect(row.p50Ms).toBeGreaterThanOrEqual(25)
  expect(await unsaved.executions()).toEqual([])
})

test('filters stop waiting executions, which a read-only key cannot find by their data until then', async () => {
  const waits = await instance.deploy([nodes.hook('onReceived'), note, nodes.pause()])
  for (const order of ['a=1', 'b-2', 'c-3']) await waits.call({order})
  await waits.reach('waiting', 3)
  const {key} = await instance.must('POST', '/keys', {name: 'viewer', readOnly: true})
  const seenByViewer = async (query: string) => {
    const init = {method: 'GET', headers: {'x-n8n-api-key': key}}
    const {body} = await call(`${instance.url}/api/v1/executions?includeTotal=true&${query}`, init)
    return [body.data.length, body.total?.count]
  }
  const both = async () => [await seenByViewer('data=order%3Da%3D1'), await seenByViewer('search=a%3D1')]
  expect(await both()).toEqual([
    [0, 0],
    [0, undefined],
  ])
  expect(await json('stop-execution', '--data', 'order=a=1')).toEqual({stopped: 1})
  expect(await both()).toEqual([
    [1, 1],
    [1, undefined],
  ])
  expect(await json('stop-execution', '--until', '1h')).toEqual({stopped: 0})
  expect(await json('stop-execution', '--search', 'b-2', '--workflow', waits.id)).toEqual({stopped: 1})
  expect(await waits.executions('waiting')).toMatchObject([{customData: {order: 'c-3'}}])
})

test.each([
  [['list:executions', '--since', 'lately'], 'such as 15m'],
  [['list:executions', '--since', '1h', '--until', '2h'], '--since 2h --until 1h'],
  [['list:executions', '--data', '4711'], 'order=4711'],
  [['stop-execution', '--search', ''], '--search 4711'],
  [['stop-execution', '1', '--since', '1h'], 'either ids or filters'],
  [['stats', '--since', '15'], 'such as 15m'],
])('%j is wrong usage', async (args, hint) => {
  expect(await baton(...args)).toMatchObject({code: 2, stderr: expect.stringContaining(hint)})
})

const NOW = new Date(2026, 1, 10, 12).getTime()

test.each([
  ['15m', NOW - 900_000],
  ['1h30m', NOW - 5_400_000],
  [' 1.5 hours ago', NOW - 5_400_000],
  ['2d', NOW - 172_800_000],
  ['99999999w', 0],
  ['2026-03-01T09:30:00+02:00', Date.parse('2026-03-01T07:30:00Z')],
  ['2026-03-01 09:30', new Date(2026, 2, 1, 9, 30).getTime()],
  ['2026-03-01', new Date(2026, 2, 1).getTime()],
  ['9:30', new Date(2026, 1, 10, 9, 30).getTime()],
  ['23:30', new Date(2026, 1, 9, 23, 30).getTime()],
])('the time %j is read', async (text, time) => {
  expect(await readTime(text, 'since', NOW)).toBe(time)
})

test.each(['', '15', '2026', '5ms', '1mo', '-5m', '2026-02-30', '03/04/2026', '25:00'])(
  '%j is no time',
  async (text) => {
    await expect(readTime(text, 'since', NOW)).rejects.toThrow('Cannot read --since')
  },
)
