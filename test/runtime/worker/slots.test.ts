import {expect, test, vi} from 'vitest'
import {Slots} from '../../../src/lib/runtime/worker/slots.js'
import {deferred} from '../../../src/lib/support/async.js'

function setUp(isFirm = false) {
  const [timers, sizes] = [[], []]
  const clock = {monotonic: () => 0, after: (_, callback) => timers.push(callback)}
  const slots = new Slots({size: 10, isFirm, clock, messages: {broadcast() {}}, resize: (size) => sizes.push(size)})
  const tick = (times = 1) => {
    for (let count = 0; count < times; count++) for (const callback of timers.splice(0)) callback()
  }
  return {slots, sizes, tick}
}

const job = (workflowId: string, more = {}) => ({executionId: `${Math.random()}`, workflowId, ...more})

test('a wait lends its slot after a moment, and takes it back', () => {
  const {slots, sizes, tick} = setUp()
  const [endQuick, endSlow] = [slots.noteWait('a'), slots.noteWait('a')]
  tick()
  endQuick()
  tick()
  endSlow()
  tick()
  expect(sizes).toEqual([11, 10])
})

test("the operator's limit is firm", async () => {
  const {slots, sizes, tick} = setUp(true)
  slots.noteWait('a')
  for (let count = 0; count < 20; count++) await slots.take(job('a'), async () => {}, vi.fn())
  tick(3)
  expect(sizes).toEqual([])
})

test('one workflow gets half of the places for waiting, and its next job comes back when one is free', async () => {
  const {slots} = setUp()
  const ends = Array.from({length: 5000}, () => slots.noteWait('hog'))
  const [run, queueAgain] = [vi.fn(async () => {}), vi.fn()]
  await slots.take(job('hog'), run, queueAgain)
  expect(run).not.toHaveBeenCalled()
  await slots.take(job('other'), run, queueAgain)
  expect([run.mock.calls.length, queueAgain.mock.calls.length]).toEqual([1, 0])
  ends[0]()
  expect(queueAgain).toHaveBeenCalledOnce()
})

test('jobs that run apart take turns, beside the others', async () => {
  const {slots} = setUp(true)
  const [first, run, queueAgain] = [deferred(), vi.fn(async () => {}), vi.fn()]
  const taking = slots.take(job('a', {runsApart: true}), () => first.promise, queueAgain)
  await slots.take(job('b', {runsApart: true}), run, queueAgain)
  await slots.take(job('c'), run, queueAgain)
  expect([run.mock.calls.length, queueAgain.mock.calls.length]).toEqual([1, 0])
  first.resolve()
  await taking
  expect(queueAgain).toHaveBeenCalledOnce()
})

test('a worker takes more jobs for as long as they end briskly', async () => {
  const {slots, sizes, tick} = setUp()
  const end = (count: number) =>
    Promise.all(Array.from({length: count}, () => slots.take(job('a'), async () => {}, vi.fn())))
  for (const count of [9, 10, 50, 9, 10, 0]) {
    await end(count)
    tick()
  }
  expect(sizes).toEqual([30, 10, 30, 10])
})
