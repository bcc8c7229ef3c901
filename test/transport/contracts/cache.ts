import {describe, expect, test} from 'vitest'
import type {Network} from '../networks.js'

export function cacheContract(network: Network) {
  describe('the cache', () => {
    test('adds up what several processes count at once', async () => {
      const join = network()
      const caches = [(await join()).cache, (await join()).cache]
      expect(await caches[0].totals('sums')).toEqual({})
      await Promise.all([...caches, ...caches].map((cache) => cache.add('sums', {'["é"]': 1, time: 0.25}, 60_000)))
      expect(await caches[1].totals('sums')).toEqual({'["é"]': 4, time: 1})
    })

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

    test('shares a set, drops its idlest member beyond a size, and brings none back', async () => {
      const join = network()
      const [writer, reader] = [(await join()).cache, (await join()).cache]
      const limits = {ttlMs: 60_000, maxMembers: 3}
      for (const member of ['a', 'b', 'c']) await writer.addMember('set', member, limits)
      await reader.renewMember('set', 'a', limits)
      await writer.addMember('set', 'd', limits)
      await writer.removeMember('set', 'c')
      const renewed = await Promise.all([...'abcd'].map((member) => reader.renewMember('set', member, limits)))
      expect(renewed).toEqual([true, false, false, true])
    })

    test('lets a member expire while its set lives on', async () => {
      const {cache} = await network()()
      const limits = {ttlMs: 60_000, maxMembers: 3}
      await cache.addMember('set', 'brief', {...limits, ttlMs: 20})
      await cache.addMember('set', 'lasting', limits)
      await cache.set('clock', '', 25)
      await expect.poll(() => cache.get('clock')).toBeUndefined()
      expect(await cache.renewMember('set', 'brief', limits)).toBe(false)
    })

    test('empties the idlest logs beyond a total size, and keeps their place', async () => {
      const {cache} = await network()()
      const limits = {ttlMs: 60_000, maxBytes: 100, maxTotalBytes: 10}
      for (const key of ['busy', 'idle', 'busy', 'new']) await cache.append(key, ['123'], limits)
      const [busy, idle, fresh] = await Promise.all(['busy', 'idle', 'new'].map((key) => cache.read(key)))
      expect([busy.entries, idle.entries, idle.position, fresh.entries]).toEqual([['123', '123'], [], 1, ['123']])
      await cache.append('idle', ['45'], limits)
      expect(await cache.read('idle')).toEqual({logId: idle.logId, position: 1, entries: ['45']})
      expect((await cache.read('busy')).entries).toEqual([])
    })

    test('shares a log in order and in slices, and drops its oldest entries beyond a size', async () => {
      const join = network()
      const [writer, reader] = [(await join()).cache, (await join()).cache]
      const entries = Array.from({length: 300}, (_, index) => `é\n${1000 + index}`)
      const limits = {ttlMs: 60_000, maxBytes: 300 * 7, maxTotalBytes: 10_000}
      expect(await reader.read('log')).toBeUndefined()
      await writer.append('log', entries, limits)
      const {logId, ...first} = await reader.read('log')
      expect(first).toEqual({position: 0, entries: entries.slice(0, 256)})
      expect((await reader.read('log', {logId, position: 256})).entries).toEqual(entries.slice(256))
      expect((await reader.read('log', {logId, position: 301})).entries).toEqual([])
      await writer.append('log', ['12345678'], limits)
      expect((await reader.read('log', {logId, position: 1})).position).toBe(2)
      await writer.append('log', ['x'.repeat(3000)], limits)
      expect(await reader.read('log')).toEqual({logId, position: 301, entries: ['x'.repeat(3000)]})
    })

    test('reads a log that expired and was begun again from its start', async () => {
      const {cache} = await network()()
      await cache.append('log', ['a'], {ttlMs: 60_000, maxBytes: 100, maxTotalBytes: 100})
      const {logId} = await cache.read('log')
      await cache.append('log', ['b'], {ttlMs: 1, maxBytes: 100, maxTotalBytes: 100})
      await expect.poll(() => cache.read('log')).toBeUndefined()
      await cache.append('log', ['c'], {ttlMs: 60_000, maxBytes: 100, maxTotalBytes: 100})
      expect(await cache.read('log', {logId, position: 2})).toMatchObject({position: 0, entries: ['c']})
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
