import type {Cache} from '../cache.js'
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

  delete(key: string): Promise<void> {
    return this.link.request('cache:delete', {key})
  }

  async close(): Promise<void> {}
}

export class CacheHost implements Host {
  readonly prefix = 'cache'
  private readonly cache = new MemoryCache()

  async onMessage(peer: Peer, type: string, tag: string, body: string): Promise<void> {
    const {key, value, ttlMs}: {key: string; value: string; ttlMs: number} = JSON.parse(body)
    if (type === 'cache:get') reply(peer, tag, await this.cache.get(key))
    else if (type === 'cache:set') reply(peer, tag, await this.cache.set(key, value, ttlMs))
    else reply(peer, tag, await this.cache.delete(key))
  }
}
