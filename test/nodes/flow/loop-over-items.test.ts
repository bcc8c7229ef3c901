import {expect, test} from 'vitest'
import {assign, execute, itemsOf, node, workflow} from '../../helpers/workflows.js'

const numbers = (count: number) => itemsOf(...Array.from({length: count}, (_, n) => ({n})))
const done = node('Done', 'noOp')
const links = ['Start > Loop > Done', 'Loop:1 > Body > Loop']

test('hands out batches, then all that came back, with its lineage', async () => {
  const body = node('Body', 'set@3.4', assign({last: ['boolean', "={{ $('Loop').context.noItemsLeft }}"]}))
  const after = node(
    'Done',
    'set@3.4',
    assign({n: ['number', "={{ $('Start').item.json.n }}"]}, {includeOtherFields: true}),
  )
  const definition = workflow([node('Loop', 'splitInBatches@3', {batchSize: 2}), body, after], links)
  const {json, runData} = await execute(definition, {items: numbers(3)})
  expect(runData.Body).toHaveLength(2)
  expect(json('Done')).toEqual([
    {last: false, n: 0},
    {last: false, n: 1},
    {last: true, n: 2},
  ])
})

test('keeps no items in its context, however many rounds there are', async () => {
  const definition = workflow([node('Loop', 'splitInBatches@3'), node('Body', 'noOp'), done], links)
  const {run, json} = await execute(definition, {items: numbers(5000)})
  expect(json('Done')).toHaveLength(5000)
  expect(JSON.stringify(run.executionData).length).toBeLessThan(300)
})

test('starts again when it is reset, as an inner loop must', async () => {
  const reset = "={{ $prevNode.name === 'Split' }}"
  const nodes = [
    node('Loop', 'splitInBatches@3'),
    node('Split', 'splitOut', {fieldToSplitOut: 'n'}),
    node('Inner', 'splitInBatches@3', {options: {reset}}),
    node('Body', 'noOp'),
    done,
  ]
  const nested = ['Start > Loop > Done', 'Loop:1 > Split > Inner > Loop', 'Inner:1 > Body > Inner']
  const {json} = await execute(workflow(nodes, nested), {items: itemsOf({n: [1, 2]}, {n: [3]})})
  expect(json('Done')).toEqual([{n: 1}, {n: 2}, {n: 3}])
})

test('version 2 has its outputs the other way round, and version 1 just ends', async () => {
  const run = (version: number) => {
    const nodes = [node('Loop', `splitInBatches@${version}`), node('Body', 'noOp'), done]
    return execute(workflow(nodes, ['Start > Loop > Body > Loop', 'Loop:1 > Done']), {items: numbers(11)})
  }
  expect((await run(2)).json('Done')).toHaveLength(11)
  expect((await run(1)).order).toEqual(['Start', 'Loop', 'Body', 'Loop', 'Body'])
})
