import fc from 'fast-check'
import {expect, test} from 'vitest'
import {jsonPieces} from '../../src/lib/support/json-pieces.js'

test('the pieces of any value make up its JSON, at any depth', () => {
  const value = fc.dictionary(fc.string(), fc.oneof(fc.jsonValue(), fc.constantFrom(undefined, [undefined])))
  const property = fc.property(value, fc.nat(4), (given, depth) => {
    expect([...jsonPieces(given, depth)].join('')).toBe(JSON.stringify(given))
  })
  fc.assert(property, {seed: 1})
})

test('a value that many places share is never spelled out all at once', () => {
  const lengths = [...jsonPieces(Array(50).fill('x'.repeat(100_000)), 1)].map(({length}) => length)
  expect(Math.max(...lengths)).toBeLessThan(200_000)
})
