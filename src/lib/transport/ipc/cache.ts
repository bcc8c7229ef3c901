import type {Cache, LogLimits, LogPlace, LogSlice, Totals} from '../cache.js'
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

  prolong(key: string, ttlMs: number): Promise<boolean> {
    return this.link.request('cache:prolong', {key, ttlMs})
  }

  delete(key: string): Promise<void> {
    return this.link.request('cache:delete', {key})
  }

  append(key: string, entries: readonly string[], limits: LogLimits): Promise<void> {
    return this.link.request('cache:append', {key, entries, ...limits})
  }

  read(key: string, from?: LogPlace): Promise<LogSlice | undefined> {
    return this.link.request('cache:read', {key, from})
  }

  async close(): Promise<void> {}
}

/** Each request has the fields that its method takes. */
type Fields = LogLimits & {key: string; value: string; entries: string[]; amounts: Totals; from?: LogPlace}

export class CacheHost implements Host {
  readonly prefix = 'cache'
  private readonly cache = new MemoryCache()

  async onMessage(peer: Peer, type: string, tag: string, body: string): Promise<void> {
    const {key, value, ttlMs, entries, amounts, maxBytes, from}: Fields = JSON.parse(body)
    if (type === 'cache:get') reply(peer, tag, await this.cache.get(key))
    else if (type === 'cache:add') reply(peer, tag, await this.cache.add(key, amounts, ttlMs))
    else if (type === 'cache:totals') reply(peer, tag, await this.cache.totals(key))
    else if (type === 'cache:set') reply(peer, tag, await this.cache.set(key, value, ttlMs))
    else if (type === 'cache:prolong') reply(peer, tag, await this.cache.prolong(key, ttlMs))
    else if (type === 'cache:append') reply(peer, tag, await this.cache.append(key, entries, {ttlMs, maxBytes}))
    else if (type === 'cache:read') reply(peer, tag, await this.cache.read(key, from))
    else reply(peer, tag, await this.cache.delete(key))
  }
}
