import {randomUUID} from 'node:crypto'
import {expect, onTestFinished, test, vi} from 'vitest'
import type {Effect} from '../../../src/lib/engine/host.js'
import {dataTableTool} from '../../../src/lib/nodes/tables/data-table.js'
import {Effects} from '../../../src/lib/runtime/execution/effects.js'
import {localStage} from '../../helpers/in-process.js'
import {nodes, outputOf} from '../../helpers/instance.js'

const {instance} = await localStage()
const input = {mappingMode: 'autoMapInputData'}
const byItem = {conditions: [{keyName: 'item', keyValue: '={{ $json.item }}'}]}

async function table(items: string[] = []) {
  const {id, name} = await instance.must('POST', '/data-tables', {
    name: randomUUID(),
    columns: [{name: 'item', type: 'string'}],
  })
  if (items.length > 0) await instance.must('POST', `/data-tables/${id}/rows`, {data: items.map((item) => ({item}))})
  const stored = async () => (await instance.must('GET', `/data-tables/${id}/rows`)).data.map(({item}) => item)
  return {id, name, stored, dataTableId: {__rl: true, mode: 'id', value: id}}
}

async function run(items: object[], ...steps: object[]) {
  const own = steps.map((parameters, at) => nodes.node(`Table ${at}`, 'dataTable', 1.1, parameters))
  const workflow = await instance.deploy([nodes.hook(), nodes.split('body.items'), ...own])
  await workflow.call({items})
  return (await workflow.reach('success,error'))[0]
}

test('a table that was picked on another instance is found by its name', async () => {
  const {name} = await table(['Fig'])
  const picked = {__rl: true, mode: 'list', value: 'FromElsewhere123', cachedResultName: name}
  expect(outputOf(await run([{}], {operation: 'get', dataTableId: picked}), 'Table 0')).toMatchObject([{item: 'Fig'}])
})

test('a name that is left over beside an expression is not used', async () => {
  const {name, stored} = await table()
  const dataTableId = {__rl: true, mode: 'list', value: '={{ "Missing" }}', cachedResultName: name}
  const {error} = (await run([{item: 'Fig'}], {dataTableId, columns: input})).data.resultData
  expect(error).toMatchObject({
    message: 'No data table has the id "Missing".',
    description: expect.stringContaining('tables:create'),
  })
  expect(await stored()).toEqual([])
})

test('inserts into a table chosen for each item keep their lineage', async () => {
  const [north, south] = [await table(), await table()]
  const execution = await run(
    [north, south, north].map(({id}, at) => ({id, item: `item ${at}`})),
    {dataTableId: {__rl: true, mode: 'id', value: '={{ $json.id }}'}, columns: input},
  )
  const [items] = execution.data.resultData.runData['Table 0'][0].data.main
  expect(items.map(({pairedItem}) => pairedItem.item)).toEqual([0, 1, 2])
  expect([await north.stored(), await south.stored()]).toEqual([['item 0', 'item 2'], ['item 1']])
})

test('reads and dry runs are repeatable effects, and writes are not', async () => {
  const {id, dataTableId} = await table(['Fig'])
  const begin = vi.spyOn(Effects.prototype, 'begin')
  onTestFinished(() => begin.mockRestore())
  const upsert = {operation: 'upsert', dataTableId, filters: byItem, columns: input}
  await run([{item: 'Fig'}], {operation: 'get', dataTableId}, upsert, {...upsert, options: {dryRun: true}})
  expect(begin.mock.calls.map(([, effect]): Effect => effect)).toEqual([
    {label: `Reading the data table ${id}`, isRepeatable: true},
    {label: `Upserting into the data table ${id}`, isRepeatable: false},
    {label: `Upserting into the data table ${id}`, isRepeatable: true},
  ])
})

test('a retry does not store again what the failed execution stored', async () => {
  const [first, name] = [await table(), randomUUID()]
  const failed = await run([{table: first.name}, {table: name}], {
    dataTableId: {__rl: true, mode: 'name', value: '={{ $json.table }}'},
    columns: {value: {item: 'Fig'}},
  })
  expect(failed.status).toBe('error')
  const second = await instance.must('POST', '/data-tables', {name, columns: [{name: 'item', type: 'string'}]})
  await instance.must('POST', `/executions/${failed.id}/retry`)
  await expect.poll(async () => (await instance.must('GET', `/data-tables/${second.id}/rows`)).data).toHaveLength(1)
  expect(await first.stored()).toEqual(['Fig'])
})

test('a delete without a condition is not published', async () => {
  const {dataTableId} = await table()
  const {id} = await instance.create([
    nodes.hook(),
    nodes.node('Table', 'dataTable', 1, {operation: 'deleteRows', dataTableId}),
  ])
  expect((await instance.api('POST', `/workflows/${id}/publish`)).body.message).toContain('at least one condition')
})

test('as a tool it is described by its operation, unless its author has described it', () => {
  const described = (parameters: object) =>
    dataTableTool.tool.description(nodes.node('T', 'dataTableTool', 1.1, parameters))
  expect(described({operation: 'get'})).toBe('Get row(s) in Data table')
  expect(described({descriptionType: 'manual', toolDescription: 'Keeps notes'})).toBe('Keeps notes')
})
