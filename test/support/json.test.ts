import {expect, test} from 'vitest'
import {copyFields} from '../../src/lib/support/json.js'

test.each([
  ['{"a":1,"b":2}', '{"b":3,"c":4}', '{"a":1,"b":3,"c":4}'],
  ['{"__proto__":{"a":1}}', '{"b":2}', '{"__proto__":{"a":1},"b":2}'],
  ['null', '{"b":2}', '{"b":2}'],
  ['{"b":2}', '{"__proto__":{"a":1}}', '{"b":2,"__proto__":{"a":1}}'],
])('a copy of %s with %s is %s', (fields, more, both) => {
  const original = JSON.parse(fields)
  expect(JSON.stringify(copyFields(original, JSON.parse(more)))).toBe(both)
  expect(JSON.stringify(original)).toBe(fields)
})
