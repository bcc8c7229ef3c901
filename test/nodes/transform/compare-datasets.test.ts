import {expect, test} from 'vitest'
import type {JsonObject} from '../../../src/lib/support/json.js'
import {execute, node, workflow} from '../../helpers/workflows.js'

async function compare(version: number, parameters: JsonObject, a: JsonObject[], b: JsonObject[]) {
  const nodes = [
    node('A', 'splitOut', {fieldToSplitOut: 'a'}),
    node('B', 'splitOut', {fieldToSplitOut: 'b'}),
    node('Compare', `compareDatasets@${version}`, {
      mergeByFields: {values: [{field1: 'id', field2: 'id'}]},
      ...parameters,
    }),
  ]
  const definition = workflow(nodes, ['Start > A > Compare', 'Start > B > 1:Compare'])
  const {json} = await execute(definition, {items: [{json: {a, b}}]})
  return {outputs: [0, 1, 2, 3].map((output) => json('Compare', output)), json}
}

const left = {id: 1, n: 0, at: {x: 1, y: 1}}
const right = {id: 1, n: '0', at: {x: 2, y: 1}}

test('sorts items into four outputs', async () => {
  const {outputs} = await compare(2, {}, [{id: 3}, {id: 2}, left], [right, {id: 2}, {id: 4}])
  expect(outputs).toEqual([[{id: 3}], [{id: 2}], [right], [{id: 4}]])
})

test('describes differences apart from what is skipped', async () => {
  const {outputs} = await compare(2.3, {options: {skipFields: 'at.x'}}, [left], [right])
  expect(outputs[2]).toEqual([
    {
      keys: {id: 1},
      same: {id: 1},
      different: {n: {inputA: 0, inputB: '0'}, at: {inputA: {y: 1}, inputB: {y: 1}}},
      skipped: {at: {inputA: {x: 1}, inputB: {x: 2}}},
    },
  ])
})

test('a fuzzy comparison overlooks types', async () => {
  const {outputs} = await compare(2.3, {fuzzyCompare: true, options: {skipFields: 'at'}}, [left], [right])
  expect(outputs).toEqual([[], [left], [], []])
})

test('a mix shows in earlier output, but the original data is never changed', async () => {
  const {outputs, json} = await compare(2.3, {resolve: 'mix', exceptWhenMix: 'n'}, [left], [right])
  expect(outputs[2]).toEqual([{...left, n: '0'}])
  expect(json('A')).toEqual(outputs[2])
  expect(left.n).toBe(0)
})
