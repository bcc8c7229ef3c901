import {afterAll, expect, test} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {historyOf} from '../../../src/lib/runtime/data/history.js'
import {IN_MEMORY, openDatabase} from '../../../src/lib/store/open.js'
import type {Json, JsonObject} from '../../../src/lib/support/json.js'
import {createLogger} from '../../../src/lib/support/log.js'
import {execute, itemsOf, node, runNode, workflow} from '../../helpers/workflows.js'

const settings = {...readSettings({}).database, file: IN_MEMORY}
const database = await openDatabase(settings, createLogger({level: 'silent', format: 'text'}))
afterAll(() => database.close())

const rows = (...values: Json[]) => values.map((v) => ({v}))
const people = [
  {id: 2, at: {city: 'Oslo'}},
  {id: 1, at: {city: 'Oslo'}},
  {at: {city: 'Oslo'}, id: 2},
]

test.each<[JsonObject, JsonObject[]]>([
  [{}, people.slice(0, 2)],
  [{compare: 'allFieldsExcept', fieldsToExclude: 'id'}, people.slice(0, 1)],
  [{compare: 'selectedFields', fieldsToCompare: 'id', options: {removeOtherFields: true}}, [{id: 2}, {id: 1}]],
])('%j keeps the first of each', async (parameters, expected) => {
  expect(await runNode('removeDuplicates@2', parameters, people)).toEqual([expected])
})

test('a missing field or a change of type names its item', async () => {
  const failure = (input: JsonObject[]) => expect(runNode('removeDuplicates@2', {}, input)).rejects
  await failure([{v: 1}, {}]).toMatchObject({message: expect.stringContaining('missing'), context: {itemIndex: 1}})
  await failure(rows(1, null, '1')).toMatchObject({message: expect.stringContaining('type'), context: {itemIndex: 2}})
})

test('Item Lists 3.1 takes mixed types', async () => {
  expect(await runNode('itemLists@3.1', {operation: 'removeDuplicates'}, rows(1, '1', 1))).toEqual([rows(1, '1')])
})

/** Gives a function that runs one execution of a workflow, and gives the values kept and those discarded. */
function remembering(workflowId: string, parameters: JsonObject) {
  const host = {history: historyOf(workflowId, database, async () => {})}
  return async (values: Json[], operation = 'removeItemsSeenInPreviousExecutions') => {
    const dedupe = node('Node', 'removeDuplicates@2', {operation, ...parameters}, {id: 'one'})
    const {json, error} = await execute(workflow([dedupe], ['Start > Node']), {
      items: itemsOf(...rows(...values)),
      host,
    })
    return error?.message ?? [0, 1].map((output) => json('Node', output).map(({v}) => v))
  }
}

test('keys are remembered across executions until the history is cleared', async () => {
  const run = remembering('keys', {dedupeValue: '={{ $json.v }}', options: {historySize: 3}})
  expect(await run(['a', '__proto__', 'a'])).toEqual([['a', 'a', '__proto__'], []])
  expect(await run(['b', '__proto__'])).toEqual([['b'], ['__proto__']])
  await run(['x'], 'clearDeduplicationHistory')
  expect(await run(['a'])).toEqual([['a'], []])
  expect(await run([1, 2, 3, 4])).toMatch('holds only 3')
})

test.each([
  ['removeItemsUpToStoredIncrementalKey', 'incrementalDedupeValue', 1, 2, 10],
  ['removeItemsUpToStoredDate', 'dateDedupeValue', '2024-01-01', '2024-01-02T00:00:00+02:00', '2024-02-01'],
])('%s keeps what is above the highest so far', async (logic, parameter, low, middle, high) => {
  const run = remembering(logic, {logic, [parameter]: '={{ $json.v }}'})
  expect(await run([middle])).toEqual([[middle], []])
  expect(await run([low])).toEqual([[], [low]])
  expect(await run([high, middle, low])).toEqual([[high], [low, middle]])
  expect(await run(['soon'])).toMatch("'soon' is not a")
})

test('an item that has lost its other fields still leads back to the one that it came from', async () => {
  const parameters = {compare: 'selectedFields', fieldsToCompare: 'id', options: {removeOtherFields: true}}
  const definition = workflow([node('Unique', 'removeDuplicates@2', parameters)], ['Start > Unique'])
  const {items} = await execute(definition, {items: itemsOf({id: 1, n: 0}, {id: 1, n: 1}, {id: 2, n: 2})})
  expect(items('Unique')).toEqual([
    {json: {id: 1}, pairedItem: {item: 0}},
    {json: {id: 2}, pairedItem: {item: 2}},
  ])
})
