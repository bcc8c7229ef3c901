import fc from 'fast-check'
import {expect, test} from 'vitest'
import {getField, removeField, setField} from '../../../src/lib/nodes/shared/fields.js'
import type {JsonObject} from '../../../src/lib/support/json.js'

test('what is set can be read and removed, and the item that was copied never changes', () => {
  const step = fc.constantFrom('a', 'b', '0', '1')
  const data = fc.dictionary(step, fc.anything({key: step, values: [fc.integer()], maxDepth: 3}))
  const path = fc.array(step, {minLength: 1, maxLength: 4}).map((steps) => steps.join('.'))
  const property = fc.property(data, path, (original, name) => {
    const before = JSON.stringify(original)
    const [written, pruned] = [{...original}, {...original}] as [JsonObject, JsonObject]
    setField(written, name, 'new')
    removeField(pruned, name)
    expect([getField(written, name), getField(pruned, name), JSON.stringify(original)]).toEqual([
      'new',
      undefined,
      before,
    ])
  })
  fc.assert(property, {seed: 1})
})

test('a key with a dot in it comes before the path that it spells', () => {
  expect(getField({'a.b': 1, a: {b: 2}}, 'a.b')).toBe(1)
})

test('__proto__ is a field like any other, and no path leads into a prototype', () => {
  const json = {}
  setField(json, '__proto__', {own: true})
  setField(json, 'constructor.prototype.polluted', true)
  expect(JSON.stringify(json)).toBe('{"__proto__":{"own":true}}')
  expect([getField({}, 'constructor'), getField({}, 'polluted'), 'polluted' in {}]).toEqual([
    undefined,
    undefined,
    false,
  ])
})

test.each(['list[4000000000]', 'list.length'])('%s cannot make a list that would fill memory', (name) => {
  expect(() => setField({list: []}, name, 4_000_000_000)).toThrow('past the end')
})
