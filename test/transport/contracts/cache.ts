import {describe, expect, test} from 'vitest'
import type {Network} from '../networks.js'

export function cacheContract(network: Network) {
  describe('the cache', () => {
    test('shares a value, even an empty one, until it is replaced or deleted', async () => {
      const join = network()
      const [writer, reader] = [(await join()).cache, (await join()).cache]
      for (const value of ['two\nlines é', '']) {
        await writer.set('a\tkey', value, 2 ** 32)
        expect(await reader.get('a\tkey')).toBe(value)
      }
      await writer.delete('a\tkey')
      expect(await reader.get('a\tkey')).toBeUndefined()
    })

    test('forgets only the values whose time is up', async () => {
      const {cache} = await network()()
      await cache.set('kept', 'value', 60_000)
      await Promise.all(Array.from({length: 200}, (_, ttlMs) => cache.set(`brief ${ttlMs}`, 'value', ttlMs / 10)))
      await expect.poll(() => cache.get('brief 199')).toBeUndefined()
      expect(await cache.get('kept')).toBe('value')
    })
  })
}
