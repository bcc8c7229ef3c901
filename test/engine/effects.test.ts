import {expect, test} from 'vitest'
import {NodeEffects} from '../../src/lib/engine/effects.js'
import {effectLog} from '../helpers/workflows.js'

const POST = {label: 'POST', isRepeatable: false}

function setUp(saved = {}, node = {}) {
  const [begun, finished] = [{}, {}]
  const log = effectLog({
    takeSaved: ({name}) => (name in saved ? {value: saved[name]} : undefined),
    begin: async ({name}, {isRepeatable}) => void Object.assign(begun, {[name]: isRepeatable}),
    finish: ({name}, _, value) => void Object.assign(finished, {[name]: value}),
  })
  return {begun, finished, effects: new NodeEffects({node: {name: 'Pay', ...node}, runIndex: 2}, log)}
}

test('each call has its place, and one whose result is saved there is not made', async () => {
  const {effects, begun, finished} = setUp({'Pay:2:0': 'saved'})
  const results = []
  for (const item of [0, 0, 1]) results.push(await effects.perform(item, POST, async () => `made for ${item}`))
  expect(results).toEqual(['saved', 'made for 0', 'made for 1'])
  expect(begun).toEqual({'Pay:2:0#1': false, 'Pay:2:1': false})
  expect(finished).toEqual({'Pay:2:0#1': 'made for 0', 'Pay:2:1': 'made for 1'})
})

test('Retry On Fail makes every call repeatable', async () => {
  const {effects, begun} = setUp({}, {retryOnFail: true})
  await effects.perform(0, POST, async () => {})
  await effects.begin(0, POST)
  expect(Object.values(begun)).toEqual([true, true])
})

test("an item's calls that overlap stay in doubt, as they may come in another order next time", async () => {
  const {effects, begun, finished} = setUp()
  await Promise.all([0, 0, 1].map((item) => effects.perform(item, POST, async () => item)))
  expect([Object.keys(begun), finished]).toEqual([['Pay:2:0', 'Pay:2:0#1', 'Pay:2:1'], {'Pay:2:1': 1}])
})

test('neither a failed call nor one that follows it is a saved result', async () => {
  const {effects, finished} = setUp({'Pay:2:0#1': 'of another call'})
  await expect(effects.perform(0, POST, () => Promise.reject(new Error('401')))).rejects.toThrow('401')
  expect([await effects.perform(0, POST, async () => 'again'), finished]).toEqual(['again', {}])
})
