import type {Cache, LogLimits, LogPlace, LogSlice, SetLimits, Totals} from '../cache.js'
import {MemoryCache} from '../memory/cache.js'
import {type Host, type Peer, reply} from './host.js'
import type {Link} from './link.js'

export class IpcCache implements Cache {
  constructor(private readonly link: Link) {}

  get(key: string): Promise<string | undefined> {
    return this.link.request('cache:get', {key})
  }

  set(key: string, value: string, ttlMs: number): Promise<void> {
    return this.link.request('cache:set', {key, value, ttlMs})
  }

  add(key: string, amounts: Totals, ttlMs: number): Promise<void> {
    return this.link.request('cache:add', {key, amounts, ttlMs})
  }

  totals(key: string): Promise<Totals> {
    return this.link.request('cache:totals', {key})
  }

  delete(key: string): Promise<void> {
    return this.link.request('cache:delete', {key})
  }

  addMember(key: string, member: string, limits: SetLimits): Promise<void> {
    return this.link.request('cache:add-member', {key, member, limits})
  }

  renewMember(key: string, member: string, limits: SetLimits): Promise<boolean> {
    return this.link.request('cache:renew-member', {key, member, limits})
  }

  removeMember(key: string, member: string): Promise<void> {
    return this.link.request('cache:remove-member', {key, member})
  }

  append(key: string, entries: readonly string[], limits: LogLimits): Promise<void> {
    return this.link.request('cache:append', {key, entries, limits})
  }

  read(key: string, from?: LogPlace): Promise<LogSlice | undefined> {
    return this.link.request('cache:read', {key, from})
  }

  async close(): Promise<void> {}
}

/** Each request has the fields that its method takes. */
interface Fields extends Record<'key' | 'value' | 'member', string> {
  readonly ttlMs: number
  readonly entries: string[]
  readonly amounts: Totals
  readonly limits: LogLimits & SetLimits
  readonly from?: LogPlace
}

export class CacheHost implements Host {
  readonly prefix = 'cache'
  private readonly cache = new MemoryCache()

  async onMessage(peer: Peer, type: string, tag: string, body: string): Promise<void> {
    reply(peer, tag, await this.perform(type, JSON.parse(body)))
  }

  private perform(type: string, {key, value, member, ttlMs, entries, amounts, limits, from}: Fields): Promise<unknown> {
    const {cache} = this
    if (type === 'cache:get') return cache.get(key)
    if (type === 'cache:set') return cache.set(key, value, ttlMs)
    if (type === 'cache:add') return cache.add(key, amounts, ttlMs)
    if (type === 'cache:totals') return cache.totals(key)
    if (type === 'cache:add-member') return cache.addMember(key, member, limits)
    if (type === 'cache:renew-member') return cache.renewMember(key, member, limits)
    if (type === 'cache:remove-member') return cache.removeMember(key, member)
    if (type === 'cache:append') return cache.append(key, entries, limits)
    return type === 'cache:read' ? cache.read(key, from) : cache.delete(key)
  }
}
