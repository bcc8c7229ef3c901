import {expect, test} from 'vitest'
import type {JsonObject} from '../../../src/lib/support/json.js'
import {execute, node, runNode, workflow} from '../../helpers/workflows.js'

const order = {id: 1, lines: [{sku: 'a'}, {sku: 'b'}], at: {tags: ['x'], city: 'Oslo'}}

test.each<[JsonObject, JsonObject[]]>([
  [{fieldToSplitOut: 'lines'}, order.lines],
  [{fieldToSplitOut: 'at.tags'}, [{'at.tags': 'x'}]],
  [{fieldToSplitOut: 'id'}, [{id: 1}]],
  [{fieldToSplitOut: 'absent'}, []],
  [{fieldToSplitOut: 'at.tags', options: {disableDotNotation: true}}, []],
  [{fieldToSplitOut: 'lines, id', options: {destinationFieldName: 'l,n'}}, [{l: {sku: 'a'}, n: 1}, {l: {sku: 'b'}}]],
  [{fieldToSplitOut: 'at.tags', include: 'allOtherFields'}, [{...order, at: {city: 'Oslo'}, 'at.tags': 'x'}]],
  [{fieldToSplitOut: 'id', include: 'selectedOtherFields', fieldsToInclude: 'at.city'}, [{id: 1, 'at.city': 'Oslo'}]],
])('%j splits into %j', async (parameters, expected) => {
  expect(await runNode('splitOut', parameters, [order])).toEqual([expected])
})

test('needs a destination for each field, or none', async () => {
  const parameters = {fieldToSplitOut: 'lines,id', options: {destinationFieldName: 'l'}}
  await expect(runNode('splitOut', parameters, [order])).rejects.toThrow('as many destination fields')
})

test('$binary gives an item for each file', async () => {
  const file = {data: 'eA==', mimeType: 'text/plain'}
  const definition = workflow([node('Split', 'splitOut', {fieldToSplitOut: '$binary'})], ['Start > Split'])
  const {items} = await execute(definition, {items: [{json: {}, binary: {a: file, b: file}}]})
  expect(items('Split').map((item) => item.binary)).toEqual([{a: file}, {b: file}])
})

test('an empty Include keeps no other fields, and leaves objects under their name', async () => {
  const outputs = await runNode('splitOut', {fieldToSplitOut: 'rows', include: ''}, [{id: 1, rows: [{n: 1}, 2]}])
  expect(outputs).toEqual([[{rows: {n: 1}}, {rows: 2}]])
})
