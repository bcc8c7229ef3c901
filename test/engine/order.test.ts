import {describe, expect, test} from 'vitest'
import {assign, condition, execute, itemsOf, node, workflow} from '../helpers/workflows.js'

const LEGACY = {settings: {}}
const noOps = (...names: string[]) => names.map((name) => node(name, 'noOp'))
const tag = (name: string) => node(name, 'set@3.4', assign({by: name}))
const always = (answer: boolean) => node('If', 'if@2.2', {conditions: condition(answer, 'boolean.true')})

describe('the order of branches', () => {
  const links = ['Start > B > B2', 'Start > A > A2']

  test('v1 finishes one branch after another, from the top of the canvas', async () => {
    const {order} = await execute(workflow(noOps('A', 'B', 'A2', 'B2'), links))
    expect(order).toEqual(['Start', 'A', 'A2', 'B', 'B2'])
  })

  test('v1 goes from left to right among nodes at one height', async () => {
    const nodes = [node('Right', 'noOp', {}, {position: [9, 0]}), node('Left', 'noOp', {}, {position: [1, 0]})]
    const {order} = await execute(workflow(nodes, ['Start > Left', 'Start > Right']))
    expect(order).toEqual(['Start', 'Left', 'Right'])
  })

  test('a workflow that names no order goes level by level, in the order of its connections', async () => {
    const {order} = await execute(workflow(noOps('A', 'B', 'A2', 'B2'), links, LEGACY))
    expect(order).toEqual(['Start', 'B', 'A', 'B2', 'A2'])
  })

  test('two connections into one input run the node twice, each run with its own source', async () => {
    const {runData} = await execute(workflow(noOps('A', 'B', 'Join'), ['Start > A > Join', 'Start > B > Join']))
    expect(runData.Join?.map(({source}) => source[0]?.previousNode)).toEqual(['A', 'B'])
  })

  test('an empty output ends its own branch only', async () => {
    const {order} = await execute(workflow([always(false), ...noOps('Yes', 'No')], ['Start > If > Yes', 'If:1 > No']))
    expect(order).toEqual(['Start', 'If', 'No'])
  })
})

describe('a node with several inputs', () => {
  const merge = node('Merge', 'merge@3.2')
  const starved = ['Start > If > Yes > Merge', 'If:1 > No > 1:Merge']

  test('pairs up the arrivals at its inputs in order', async () => {
    const links = ['Start > A > Merge', 'Start > B > Merge', 'Start > C > 1:Merge', 'Start > D > 1:Merge']
    const {json} = await execute(workflow([...['A', 'B', 'C', 'D'].map(tag), merge], links))
    expect(json('Merge', 0, 0)).toEqual([{by: 'A'}, {by: 'C'}])
    expect(json('Merge', 0, 1)).toEqual([{by: 'B'}, {by: 'D'}])
  })

  test('gives items whose lineage leads to one side only', async () => {
    const back = node('Back', 'set@3.4', assign({a: "={{ $('A').item.json.by }}"}))
    const links = ['Start > A > Merge > Back', 'Start > B > 1:Merge']
    const {json} = await execute(workflow([tag('A'), tag('B'), merge, back], links))
    expect(json('Back')).toEqual([{a: 'A'}, {a: null}])
  })

  test('runs with what it has once every other branch has ended', async () => {
    const nodes = [always(true), tag('Yes'), tag('No'), merge, ...noOps('Other')]
    const {order, runData} = await execute(workflow(nodes, [...starved, 'Start > Other']))
    expect(order).toEqual(['Start', 'If', 'Yes', 'Other', 'Merge'])
    expect(runData.Merge?.[0]?.source[1]).toBeNull()
  })

  test('waits for a starved node upstream of it', async () => {
    const nodes = [tag('A'), always(true), tag('Yes'), tag('No'), merge, node('Last', 'merge@3.2')]
    const {json} = await execute(workflow(nodes, ['Start > A > Last', ...starved, 'Merge > 1:Last']))
    expect(json('Last')).toEqual([{by: 'A'}, {by: 'Yes'}])
  })

  test('keeps every arrival at an input that is ahead of the other', async () => {
    const names = ['A1', 'A2', 'B1', 'A3', 'B2', 'B3']
    const links = names.map((name) => `Start > ${name} > ${name < 'B' ? 0 : 1}:Merge`)
    const {json} = await execute(workflow([...names.map(tag), merge], links))
    const rounds = [0, 1, 2].map((round) => json('Merge', 0, round).map(({by}) => by))
    expect(rounds.join(' ')).toBe('A1,B1 A2,B2 A3,B3')
  })

  test('does not run without an input that it requires', async () => {
    const nodes = [always(true), tag('Yes'), tag('No'), node('Merge', 'merge@3.2', {mode: 'chooseBranch'})]
    const {order, status} = await execute(workflow(nodes, starved))
    expect([status, order]).toEqual(['success', ['Start', 'If', 'Yes']])
  })

  test('in the legacy order, starts the branch to its other input with one empty item', async () => {
    const definition = workflow([always(true), tag('Yes'), tag('No'), merge], starved, LEGACY)
    const {json} = await execute(definition, {items: itemsOf({}, {})})
    expect(json('Merge')).toEqual([{by: 'Yes'}, {by: 'Yes'}, {by: 'No'}])
  })

  test('in the legacy order, is skipped when its first input is empty', async () => {
    const {order} = await execute(workflow([always(false), merge], ['Start > If > Merge', 'If:1 > 1:Merge'], LEGACY))
    expect(order).toEqual(['Start', 'If'])
  })

  test('in the legacy order, runs with an empty first input when a loop through it feeds the other', async () => {
    const links = ['Start > Loop:1 > If > Merge > Loop', 'If:1 > 1:Merge']
    const definition = workflow([node('Loop', 'splitInBatches@3'), always(false), merge], links, LEGACY)
    const {json} = await execute(definition, {items: itemsOf({n: 1}, {n: 2})})
    expect(json('Loop')).toEqual([{n: 1}, {n: 2}])
  })
})
