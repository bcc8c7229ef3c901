import {describe, expect, test} from 'vitest'
import type {Pause, Wake} from '../../src/lib/engine/host.js'
import type {NodeContext, NodeResult} from '../../src/lib/engine/node-type.js'
import {createRunExecutionData} from '../../src/lib/engine/run-object.js'
import {lastOutput, prepareRetry} from '../../src/lib/engine/run-state.js'
import {defineNode} from '../../src/lib/nodes/define-node.js'
import {condition, execute, itemsOf, node, workflow} from '../helpers/workflows.js'

const definition = workflow([node('Node', 'test.node'), node('After', 'noOp')], ['Start > Node > After'])
const typed = (run: (context: NodeContext<unknown>) => NodeResult | Promise<NodeResult>) => [
  defineNode({type: 'test.node', versions: [1], run}),
]
const items = itemsOf({n: 1})
const stored = <T>(value: T): T => JSON.parse(JSON.stringify(value))

describe('a pause', () => {
  const pause = (pause: Pause) => execute(definition, {items, types: typed((c) => ({outputs: [c.items], pause}))})

  test('records a waiting run and keeps the node on the stack', async () => {
    const {outcome, run, runData} = await pause({for: 'time', till: 86_400_000})
    expect(outcome).toEqual({status: 'waiting', pause: {for: 'time', till: 86_400_000}})
    expect(run.waitTill).toBe('1970-01-02T00:00:00.000Z')
    expect(runData.Node?.[0]?.executionStatus).toBe('waiting')
    expect(run.executionData.nodeExecutionStack.map((entry) => entry.node)).toEqual(['Node'])
  })

  test('without a limit waits until the year 3000', async () => {
    expect((await pause({for: 'call'})).run.waitTill).toBe('3000-01-01T00:00:00.000Z')
  })

  test.each<[Wake, object]>([
    [{kind: 'passThrough'}, {n: 1}],
    [{kind: 'items', items: itemsOf({given: true})}, {given: true}],
    [{kind: 'runAgain'}, {again: true}],
  ])('goes on from a stored run with %j, and the node appears once', async (wake, expected) => {
    const run = stored((await pause({for: 'call'})).run)
    const {json, runData} = await execute(definition, {
      run,
      wake,
      types: typed(() => ({outputs: [itemsOf({again: true})]})),
    })
    expect(json('After')).toEqual([expected])
    expect(Object.values(runData).flatMap((runs) => runs.map((each) => each.executionIndex))).toEqual([0, 1, 2])
    expect(run.waitTill).toBeUndefined()
  })

  test('that was lost while it slept keeps the earlier runs of its node', async () => {
    const twice = workflow([node('Node', 'test.node')], ['Start > Node', 'Start > Node'])
    const run = createRunExecutionData({node: 'Start', items: [items]})
    let saved = ''
    const types = typed(({items, runIndex}) => {
      if (runIndex === 1) saved = JSON.stringify(run)
      return {outputs: [items]}
    })
    await execute(twice, {run, types})

    const {order} = await execute(twice, {run: JSON.parse(saved), wake: {kind: 'passThrough'}, types})
    expect(order).toEqual(['Start', 'Node', 'Node'])
  })
})

test('a retry goes on with the node that failed, and repeats no other', async () => {
  const failed = await execute(definition, {items, types: typed(() => Promise.reject(new Error('down')))})
  const run = stored(failed.run)
  prepareRetry(run)
  const {status, order, error} = await execute(definition, {run, types: typed((c) => ({outputs: [c.items]}))})
  expect([failed.status, status, error, order]).toEqual(['error', 'success', undefined, ['Start', 'Node', 'After']])
})

describe('a stop', () => {
  test('leaves no record of the node that was running', async () => {
    const types = typed(async ({items, host: running}) => {
      Object.assign(running, {isStopped: true})
      return {outputs: [items]}
    })
    const {status, order} = await execute(definition, {types})
    expect([status, order]).toEqual(['canceled', ['Start']])
  })

  test('gets through to an endless cycle of nodes that never wait', async () => {
    const signal = AbortSignal.timeout(20)
    const host = {
      get isStopped() {
        return signal.aborted
      },
    }
    const {status} = await execute(workflow([node('Again', 'noOp')], ['Start > Again > Again']), {host})
    expect(status).toBe('canceled')
  })
})

test('the stack holds the very lists that were recorded, so that a save can refer to them', async () => {
  const {run, items: output} = await execute(definition, {items, types: typed(() => Promise.reject(new Error('x')))})
  expect(run.executionData.nodeExecutionStack[0]?.data.main[0]).toBe(output('Start'))
})

test('a node whose type is not available fails by name', async () => {
  expect((await execute(definition)).error).toMatchObject({
    node: {name: 'Node'},
    message: expect.stringContaining('test.node'),
  })
})

test('a caller gets the first output of the last node that has items', async () => {
  const never = node('If', 'if@2.2', {conditions: condition(false, 'boolean.true')})
  const {run} = await execute(workflow([never], ['Start > If']), {items})
  expect(lastOutput(run).map((item) => item.json)).toEqual([{n: 1}])
})
