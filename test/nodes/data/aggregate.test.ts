import {expect, test} from 'vitest'
import type {JsonObject} from '../../../src/lib/support/json.js'
import {execute, node, runNode, workflow} from '../../helpers/workflows.js'

const rows = [{n: [1, null], at: {city: 'Oslo'}}, {n: 2}, {}]
const fields = (...list: JsonObject[]) => ({fieldsToAggregate: {fieldToAggregate: list}})
const n = {fieldToAggregate: 'n'}
const all = {aggregate: 'aggregateAllItemData'}

test.each<[JsonObject, JsonObject]>([
  [fields(n, {fieldToAggregate: 'at.city'}), {n: [[1], 2], city: ['Oslo']}],
  [fields({...n, renameField: true, outputFieldName: 'a.b'}), {a: {b: [[1], 2]}}],
  [{...fields(n), options: {mergeLists: true, keepMissing: true}}, {n: [1, null, 2, null]}],
  [{...all, destinationFieldName: 'rows'}, {rows}],
  [{...all, include: 'specifiedFields', fieldsToInclude: 'at'}, {data: [{at: {city: 'Oslo'}}]}],
  [{...all, include: 'allFieldsExcept', fieldsToExclude: 'at'}, {data: [{n: [1, null]}, {n: 2}]}],
])('%j gathers %j', async (parameters, expected) => {
  expect(await runNode('aggregate', parameters, rows)).toEqual([[expected]])
})

test('refuses two fields with one output name', async () => {
  await expect(runNode('aggregate', fields(n, n), rows)).rejects.toThrow("'n' is used more than once")
})

test.each([
  [false, ['data', 'data_1', 'data_2']],
  [true, ['data', 'data_1']],
])('numbers the files that it gathers (only unique ones: %s)', async (keepOnlyUnique, names) => {
  const items = ['1 B', '1 B', '2 B'].map((fileSize) => ({
    json: {},
    binary: {data: {data: '', mimeType: 'a/b', fileSize}},
  }))
  const subject = node('All', 'aggregate', {...all, options: {includeBinaries: true, keepOnlyUnique}})
  const result = await execute(workflow([subject], ['Start > All']), {items})
  expect(Object.keys(result.items('All')[0]?.binary ?? {})).toEqual(names)
})
