import {expect, onTestFinished, test} from 'vitest'
import {MemoryCache} from '../../src/lib/transport/memory/cache.js'

function newCache(): MemoryCache {
  const cache = new MemoryCache()
  onTestFinished(() => cache.close())
  return cache
}

test('what waits to expire keeps no process alive', async () => {
  const timers = (): number => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length
  const cache = newCache()
  const before = timers()
  await cache.set('value', '', 60_000)
  await cache.addMember('set', 'member', {ttlMs: 60_000, maxMembers: 1})
  expect(timers()).toBe(before)
})

test('a time to live of 0 does not mean for ever', async () => {
  const cache = newCache()
  await cache.set('value', '', 0)
  await expect.poll(() => cache.get('value')).toBeUndefined()
})

test('a log that has expired no longer counts against the total size', async () => {
  const cache = newCache()
  const limits = {ttlMs: 60_000, maxBytes: 10, maxTotalBytes: 10}
  await cache.append('old', ['123'], limits)
  await cache.append('brief', ['123456'], {...limits, ttlMs: 1})
  await expect.poll(() => cache.read('brief')).toBeUndefined()
  await cache.append('new', ['123456'], limits)
  expect((await cache.read('old'))?.entries).toEqual(['123'])
})
