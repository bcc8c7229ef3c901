import {serialize} from 'node:v8'
import {expect, test} from 'vitest'
import {CallChannel} from '../../src/lib/packages/call-channel.js'
import {lasting} from '../../src/lib/packages/lasting.js'

/** Two ends that copy their messages as a process's channel does. */
function connect(handlers) {
  const written: string[] = []
  const to = (other) => (messages) => {
    const copy = structuredClone(messages)
    written.push(serialize(copy).toString())
    queueMicrotask(() => other().receive(copy))
  }
  const [near, far] = [
    new CallChannel(
      to(() => far),
      {},
    ),
    new CallChannel(
      to(() => near),
      handlers,
    ),
  ]
  return {peer: near.peer, written}
}

test('the calls of one turn travel together, and a lasting value crosses once', async () => {
  const {peer, written} = connect({name: ({workflow, n}) => `${workflow.name} ${n}`})
  const workflow = lasting({name: 'orders', nodes: ['needle']})
  expect(await Promise.all([1, 2].map((n) => peer.call('name', {workflow, n})))).toEqual(['orders 1', 'orders 2'])
  expect(written).toHaveLength(2)
  expect(await peer.call('name', {workflow, n: 3})).toBe('orders 3')
  expect(written.join().match(/needle/g)).toHaveLength(1)
})

test('more lasting values than are kept all arrive as they are', async () => {
  const {peer} = connect({add: ({a, b}) => a.n + b.n})
  const values = Array.from({length: 1200}, (_, n) => lasting({n}))
  const sums = await Promise.all(values.map((a, n) => peer.call('add', {a, b: values[n % 7]})))
  expect(sums).toEqual(values.map((_, n) => n + (n % 7)))
})

test('what cannot be serialized fails its own call and no other', async () => {
  const {peer} = connect({echo: ({node, isBad}) => (isBad ? () => {} : node.name)})
  const node = lasting({name: 'Send'})
  const outcomes = await Promise.allSettled([
    peer.call('echo', {node, more: () => {}}),
    peer.call('echo', {node, isBad: true}),
    peer.call('echo', {node}),
  ])
  expect(outcomes.map(({value, reason}) => value ?? reason.message)).toEqual([
    expect.stringContaining('could not be cloned'),
    expect.stringContaining('could not be cloned'),
    'Send',
  ])
})

test('calls of one turn that were given the same object each get their own', async () => {
  const {peer} = connect({count: ({item}) => ++item.n})
  const item = {n: 0}
  expect(await Promise.all([peer.call('count', {item}), peer.call('count', {item})])).toEqual([1, 1])
})

test('a message arrives as it was at the call', async () => {
  const {peer} = connect({echo: ({n}) => n})
  const request = {n: 1}
  const answer = peer.call('echo', request)
  request.n = 2
  expect(await answer).toBe(1)
})
