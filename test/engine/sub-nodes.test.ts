import {expect, test} from 'vitest'
import {prepareRetry} from '../../src/lib/engine/run-state.js'
import {defineNode} from '../../src/lib/nodes/define-node.js'
import {RunEncoder} from '../../src/lib/store/run-codec.js'
import {execute, itemsOf, node, workflow} from '../helpers/workflows.js'

/** A root that asks each of `calls` in turn, and puts out what it was told. */
function setUp(calls: [node: string, json: object][], {root = {}, helper = {}, asksAtOnce = false} = {}) {
  const nodes = [node('Root', 'test.root', {}, root), node('Helper', 'test.helper', {}, helper), node('After', 'noOp')]
  const definition = workflow([...nodes, node('Stranger', 'test.helper')], ['Start > Root > After'])
  definition.connections.Helper = {ai_tool: [[{node: 'Root', type: 'ai_tool', index: 0}]]}
  const asked = []
  const types = [
    defineNode({
      type: 'test.root',
      versions: [1],
      async run({subNodes}) {
        const ask = ([node, json]) => subNodes.run({node, kind: 'ai_tool', items: [{json}]})
        const results = asksAtOnce ? await Promise.all(calls.map(ask)) : []
        for (const call of asksAtOnce ? [] : calls) results.push(await ask(call))
        const {pause} = results.at(-1)
        const told = results.map(({items, error}) => error?.message ?? items?.[0].json)
        if (told.includes('fatal')) throw new Error('The root gave up')
        return {outputs: [itemsOf({told})], pause}
      },
    }),
    defineNode({
      type: 'test.helper',
      versions: [1],
      async run({items}) {
        const {fails, waits, n} = items[0].json
        asked.push(n)
        if (fails) throw new Error(fails)
        return {outputs: [itemsOf({twice: 2 * n})], pause: waits && {for: 'call'}}
      },
    }),
  ]
  return {asked, go: (options = {}) => execute(definition, {types, ...options})}
}

/** As another process would find it. */
function stored(run) {
  const {state, segment} = new RunEncoder(run).append()
  return RunEncoder.decode(state, segment ? [segment] : []).run
}

test.each([false, true])('a root gets the items or the error of each call (made at once: %s)', async (asksAtOnce) => {
  const calls = [{n: 1}, {n: 2, fails: 'no luck'}, {n: 3}].map((json) => ['Helper', json])
  const {status, json, order, runData} = await setUp(calls, {asksAtOnce, helper: {continueOnFail: true}}).go()
  expect([status, json('After')]).toEqual(['success', [{told: [{twice: 2}, 'no luck', {twice: 6}]}]])
  expect(order).toEqual(['Start', 'Helper', 'Helper', 'Helper', 'Root', 'After'])
  expect(runData.Helper.map(({executionStatus, data}) => [executionStatus, data])).toEqual([
    ['success', {ai_tool: [[{json: {twice: 2}}]]}],
    ['error', {ai_tool: []}],
    ['success', {ai_tool: [[{json: {twice: 6}}]]}],
  ])
})

test('a sub-node may wait, and its root then goes on without asking anything twice', async () => {
  const calls = [{n: 1, fails: 'no luck'}, {n: 2, waits: true}, {n: 3}].map((json) => ['Helper', json])
  const {asked, go} = setUp(calls)
  const paused = await go()
  expect([paused.outcome, paused.order]).toEqual([
    {status: 'waiting', pause: {for: 'call'}},
    ['Start', 'Helper', 'Helper'],
  ])
  expect(paused.run.executionData.nodeExecutionStack.map(({node}) => node)).toEqual(['Helper', 'Root'])

  const {status, json, order} = await go({
    run: stored(paused.run),
    wake: {kind: 'items', items: itemsOf({approved: true})},
  })
  expect([status, json('After')]).toEqual(['success', [{told: ['no luck', {approved: true}, {twice: 6}]}]])
  expect([asked, order]).toEqual([
    [1, 2, 3],
    ['Start', 'Helper', 'Helper', 'Helper', 'Root', 'After'],
  ])
})

test("an operator's retry of a root keeps its answers, and Retry On Fail asks again", async () => {
  const calls = [{n: 1}, {n: 2, fails: 'fatal'}].map((json) => ['Helper', json])
  const plain = setUp(calls)
  const run = stored((await plain.go()).run)
  prepareRetry(run)
  expect([(await plain.go({run})).error.message, plain.asked]).toEqual(['The root gave up', [1, 2]])

  const retrying = setUp(calls, {root: {retryOnFail: true, maxTries: 2, waitBetweenTries: 1}})
  expect([(await retrying.go()).status, retrying.asked]).toEqual(['error', [1, 2, 1, 2]])
})

test('a root can run only the nodes beneath it', async () => {
  const {asked, go} = setUp([['Stranger', {n: 1}]])
  expect((await go()).error.message).toBe('No node called "Stranger" is connected beneath "Root"')
  expect(asked).toEqual([])
})
