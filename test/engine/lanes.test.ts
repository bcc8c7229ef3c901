import {expect, test} from 'vitest'
import {Lanes} from '../../src/lib/engine/lanes.js'
import {effectLog} from '../helpers/workflows.js'

/** Each `turn()` stands for one more run of the same node, over what the last has saved. */
function setUp() {
  const rows = new Map()
  const log = effectLog({
    takeSaved: ({name}) => rows.get(name)?.saved,
    begin: async ({name}, effect) => void rows.set(name, {effect}),
    finish: ({name}, effect, value) => void rows.set(name, {effect, saved: {value}}),
    retract: ({name}, effect) => void rows.set(name, {effect}),
  })
  function turn() {
    const lanes = new Lanes('Agent:0:', log, (effect) => effect)
    const ask = (digest, answer, more = {}) =>
      lanes.perform(
        {label: 'Asking', isRepeatable: true, itemIndex: 0, lane: 'model', digest, ...more},
        async (raise) => (typeof answer === 'function' ? answer(raise) : answer),
      )
    return {lanes, ask}
  }
  const inDoubt = () => [...rows.values()].filter(({saved}) => !saved).map(({effect}) => effect)
  return {turn, inDoubt}
}

const fail = () => Promise.reject(new Error('429'))

test('a call that is sent again after a failure takes the position of the one that failed', async () => {
  const {turn} = setUp()
  const first = turn()
  await first.ask('a', fail).catch(() => {})
  await first.ask('a', 'one')
  await first.ask('b', 'two')
  const {ask} = turn()
  expect([await ask('a later', 'new'), await ask('b later', 'new'), await ask('c', 'new')]).toEqual([
    'one',
    'two',
    'new',
  ])
})

test('of calls that overlapped, each result goes only to the same request', async () => {
  const {turn} = setUp()
  const first = turn()
  await Promise.all(['a', 'b', 'c'].map((digest) => first.ask(digest, `for ${digest}`)))
  const {ask} = turn()
  expect(await Promise.all(['b', 'a', 'c'].map((digest) => ask(digest, 'new')))).toEqual(['new', 'new', 'for c'])
})

test("after a new answer, the item's old ones no longer fit, and another item's still do", async () => {
  const {turn} = setUp()
  const first = turn()
  await first.ask('a', 'spare', {lane: 'spare'})
  await first.ask('a', 'other', {itemIndex: 1})
  const {ask} = turn()
  await ask('a', 'main')
  expect([await ask('b', 'new', {lane: 'spare'}), await ask('b', 'new', {itemIndex: 1})]).toEqual(['new', 'other'])
})

test('a call is in doubt as the worst thing within it, until it has finished', async () => {
  const {turn, inDoubt} = setUp()
  const {ask} = turn()
  const paying = {label: 'Paying', isRepeatable: false}
  await ask('a', (raise) => raise(paying))
  expect(inDoubt()).toEqual([])
  await ask('b', (raise) => raise(paying).then(fail)).catch(() => {})
  await ask('b', 'fine')
  expect(inDoubt()).toEqual([paying])
})
