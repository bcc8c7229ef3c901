import {describe, expect, test} from 'vitest'
import {defineNode} from '../../src/lib/nodes/define-node.js'
import type {WorkflowNode} from '../../src/lib/workflow/definition.js'
import type {Item} from '../../src/lib/workflow/items.js'
import {assign, condition, execute, itemsOf, node, workflow} from '../helpers/workflows.js'

const items = itemsOf({v: '1'}, {v: 'x'}, {v: '3'})
const toNumber = (rest: Partial<WorkflowNode>) =>
  node('Node', 'set@3.4', assign({n: ['number', '={{ $json.v }}']}), rest)
const stop = (rest: Partial<WorkflowNode>) => node('Node', 'stopAndError', {errorMessage: 'no'}, rest)
const run = (subject: ReturnType<typeof node>, options = {}, rest = {}) =>
  execute(workflow([subject, node('After', 'noOp')], ['Start > Node > After'], rest), {items, ...options})

describe('a failure', () => {
  const error = "'n' expects a number but we got 'x' [item 1]"

  test('stops the workflow, and names the node, the item and the parameter', async () => {
    const result = await run(toNumber({}))
    expect(result.order).toEqual(['Start', 'Node'])
    expect(result.error).toMatchObject({message: error, node: {name: 'Node'}, context: {itemIndex: 1, parameter: 'n'}})
  })

  test.each([{onError: 'continueRegularOutput' as const}, {continueOnFail: true}])(
    'is an item with %o',
    async (rest) => {
      expect((await run(toNumber(rest))).json('After')).toEqual([{n: 1}, {error}, {n: 3}])
    },
  )

  test('goes to the error output with the fields of the item that caused it', async () => {
    const {json} = await run(toNumber({onError: 'continueErrorOutput'}))
    expect(json('Node')).toEqual([{n: 1}, {n: 3}])
    expect(json('Node', 1)).toEqual([{v: 'x', error}])
  })

  test('of a whole node that continues passes its input on', async () => {
    const {status, runData, json} = await run(stop({onError: 'continueRegularOutput'}))
    expect([status, runData.Node?.[0]?.executionStatus]).toEqual(['success', 'error'])
    expect(json('After')).toEqual(items.map((item) => item.json))
  })

  test('of a whole node still fails the execution when no node follows', async () => {
    const {status} = await execute(workflow([stop({continueOnFail: true})], ['Start > Node']))
    expect(status).toBe('error')
  })

  test('that the author could have seen coming stops the workflow before any node runs', async () => {
    const {order, error} = await run(node('Node', 'splitOut'))
    expect(order).toEqual([])
    expect(error?.message).toBe(`Node "Node" is not ready: the parameter 'fieldToSplitOut' is empty`)
  })

  test('in a node that cannot be reached does no harm', async () => {
    expect((await execute(workflow([node('Apart', 'splitOut')], []))).status).toBe('success')
  })
})

describe('retryOnFail', () => {
  const tries = async (rest: Partial<WorkflowNode>, attempt: (tried: number) => Item[]) => {
    let tried = 0
    const types = [defineNode({type: 'test.flaky', versions: [1], run: () => ({outputs: [attempt(++tried)]})})]
    const subject = node('Node', 'test.flaky', {}, {retryOnFail: true, waitBetweenTries: 1, ...rest})
    const {status, runData} = await run(subject, {types})
    return {tried, status, runs: runData.Node?.length}
  }
  const fail = () => {
    throw new Error('not yet')
  }

  test.each([
    [undefined, 3],
    [1, 2],
    [4, 4],
    [10, 5],
  ])('with maxTries %s tries %i times and leaves one run', async (maxTries, tried) => {
    expect(await tries({maxTries}, fail)).toEqual({tried, status: 'error', runs: 1})
  })

  test('also tries again when the first item reports an error', async () => {
    const result = await tries({}, (tried) => itemsOf(tried < 2 ? {error: 'busy'} : {}))
    expect(result).toEqual({tried: 2, status: 'success', runs: 1})
  })
})

test('a disabled node passes its input on, whatever its type', async () => {
  expect((await run(node('Node', 'unknown.type', {}, {disabled: true}))).json('After')).toHaveLength(3)
})

test('executeOnce runs on the first item, while expressions still see them all', async () => {
  const once = node('Node', 'set@3.4', assign({all: ['number', '={{ $input.all().length }}']}), {executeOnce: true})
  expect((await run(once)).json('After')).toEqual([{all: 3}])
})

test('alwaysOutputData puts out an empty item that descends from the whole input', async () => {
  const none = node('Node', 'filter@2.2', {conditions: condition(false, 'boolean.true')}, {alwaysOutputData: true})
  expect((await run(none)).items('Node')).toEqual([{json: {}, pairedItem: [{item: 0}, {item: 1}, {item: 2}]}])
})

test('pinned data stands in for a node that would fail', async () => {
  const {json} = await run(stop({}), {}, {pinData: {Node: [{pinned: true}]}})
  expect(json('After')).toEqual([{pinned: true}])
})

describe('items that a node leaves unpaired', () => {
  const pairing = async (given: number, made: number) => {
    const outputs = [itemsOf(...Array(made).fill({}))]
    const types = [defineNode({type: 'test.maker', versions: [1], run: () => ({outputs})})]
    const result = await run(node('Node', 'test.maker'), {types, items: items.slice(0, given)})
    return result.items('Node').map((item) => item.pairedItem)
  }

  test('descend from the only input item', async () => expect(await pairing(1, 2)).toEqual([{item: 0}, {item: 0}]))
  test('pair by position when as many', async () => expect(await pairing(2, 2)).toEqual([{item: 0}, {item: 1}]))
  test('have no lineage otherwise', async () => expect(await pairing(3, 2)).toEqual([undefined, undefined]))
})

test('an expression can read the pinned data of a node that has yet to run', async () => {
  const reader = node('Node', 'set@3.4', assign({seen: ['number', "={{ $('After').first().json.n }}"]}))
  const {json} = await run(reader, {items: itemsOf({})}, {pinData: {After: [{n: 7}]}})
  expect(json('Node')).toEqual([{seen: 7}])
})

test('Code that fails for all items at once puts the error alone on its error output', async () => {
  const {json} = await run(node('Node', 'code@2', {jsCode: "throw new Error('no')"}, {onError: 'continueErrorOutput'}))
  expect(json('Node', 1)).toEqual([{error: 'no [line 1]'}])
})
