import {expect, test} from 'vitest'
import {lazyCopy} from '../../src/lib/expressions/realm/lazy-copy.js'

const TEXT = '{"rows":[{"n":3},{"n":1},{"n":2}],"shop":{"name":"north","tags":[]},"none":null,"__proto__":{"a":1}}'

test.each([
  (data) => data.rows.sort((a, b) => a.n - b.n),
  (data) => [data.rows.splice(1, 1, 7, 8), data.rows.pop(), data.rows.length],
  (data) => data.rows.map((row) => row.n++),
  (data) => [data.rows.indexOf(data.rows[1]), [0].concat(data.rows, data.shop.tags), Array.isArray(data.rows)],
  (data) => [delete data.shop.name, 'name' in data.shop, 'rows' in data, data.shop.name],
  (data) => Object.values(data)[1].tags.push(1),
  (data) => Object.assign({...data}.shop, {name: 'south'}),
  (data) => [Object.isFrozen(Object.freeze(data.shop)), data.shop.name],
])('it behaves as a deep copy does, and leaves the original alone: %s', (use) => {
  const original = JSON.parse(TEXT)
  const outcome = (data) => JSON.stringify([use(data), data])
  expect(outcome(lazyCopy(original))).toBe(outcome(JSON.parse(TEXT)))
  expect(JSON.stringify(original)).toBe(TEXT)
})

test('what is not read is not copied', () => {
  const body = {
    tags: [2, 1],
    get rows() {
      throw new Error('Copied')
    },
  }
  expect([...lazyCopy({body}).body.tags.sort()]).toEqual([1, 2])
})
