import fc from 'fast-check'
import {expect, test} from 'vitest'
import {Roster} from '../../src/lib/support/roster.js'

test('a roster holds what a map would', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('set', 'set', 'set', 'delete', 'clear'), fc.nat(5), fc.nat()))
  const property = fc.property(steps, (all) => {
    const [roster, map] = [new Roster(), new Map()]
    const view = (held, key) => [new Map(held), held.size, held.has(key), held.get(key), [...held.values()].sort()]
    for (const [step, key, value] of all) {
      for (const held of [roster, map]) held[step](key, value)
      expect(view(roster, key)).toEqual(view(map, key))
    }
  })
  fc.assert(property, {seed: 1})
})
