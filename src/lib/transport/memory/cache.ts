import {LRUCache} from 'lru-cache'
import {
  type Cache,
  type LogLimits,
  type LogPlace,
  type LogSlice,
  MAX_EMPTIED_LOGS,
  type SetLimits,
  type Totals,
} from '../cache.js'
import {BoundedLog} from './bounded-log.js'

/** A set keeps the bound that it was made with. */
type Members = LRUCache<string, true>
type Value = string | Members | BoundedLog | Map<string, number>

export class MemoryCache implements Cache {
  /** Only time removes an entry, by a timer that keeps no process alive. Each entry brings its own `ttl`. */
  private readonly entries = new LRUCache<string, Value>({
    ttl: 1,
    ttlAutopurge: true,
    ttlResolution: 0,
    dispose: (_value, key) => this.discount(key),
  })
  /** The logs that hold entries, the one that was appended to longest ago first. */
  private readonly filled = new Map<string, BoundedLog>()
  private readonly emptied = new Set<string>()
  private logBytes = 0

  async get(key: string): Promise<string | undefined> {
    const value = this.entries.get(key)
    return typeof value === 'string' ? value : undefined
  }

  async set(key: string, value: string, ttlMs: number): Promise<void> {
    this.entries.set(key, value, expiry(ttlMs))
  }

  async add(key: string, amounts: Totals, ttlMs: number): Promise<void> {
    const found = this.entries.get(key)
    const totals = found instanceof Map ? found : new Map<string, number>()
    for (const [name, amount] of Object.entries(amounts)) totals.set(name, (totals.get(name) ?? 0) + amount)
    this.entries.set(key, totals, expiry(ttlMs))
  }

  async totals(key: string): Promise<Totals> {
    const found = this.entries.get(key)
    return found instanceof Map ? Object.fromEntries(found) : {}
  }

  async delete(key: string): Promise<void> {
    this.entries.delete(key)
  }

  async addMember(key: string, member: string, limits: SetLimits): Promise<void> {
    const found = this.entries.get(key)
    const set = found instanceof LRUCache ? found : newMembers(limits)
    set.set(member, true, expiry(limits.ttlMs))
    this.entries.set(key, set, expiry(limits.ttlMs))
  }

  async renewMember(key: string, member: string, limits: SetLimits): Promise<boolean> {
    const set = this.entries.get(key)
    const isMember = set instanceof LRUCache && set.has(member)
    if (isMember) await this.addMember(key, member, limits)
    return isMember
  }

  async removeMember(key: string, member: string): Promise<void> {
    const set = this.entries.get(key)
    if (set instanceof LRUCache) set.delete(member)
  }

  async append(key: string, entries: readonly string[], {ttlMs, maxBytes, maxTotalBytes}: LogLimits): Promise<void> {
    const found = this.entries.get(key)
    const log = found instanceof BoundedLog ? found : new BoundedLog()
    this.entries.set(key, log, expiry(ttlMs))
    this.discount(key)
    log.append(entries, maxBytes)
    this.filled.set(key, log)
    this.logBytes += log.bytes
    this.emptyOldestLogs(maxTotalBytes)
  }

  async read(key: string, from?: LogPlace): Promise<LogSlice | undefined> {
    const log = this.entries.get(key)
    return log instanceof BoundedLog ? log.read(from) : undefined
  }

  async close(): Promise<void> {
    this.entries.clear()
  }

  private discount(key: string): void {
    this.logBytes -= this.filled.get(key)?.bytes ?? 0
    this.filled.delete(key)
    this.emptied.delete(key)
  }

  private emptyOldestLogs(maxTotalBytes: number): void {
    for (const [key, log] of this.filled) {
      if (this.logBytes <= maxTotalBytes || this.filled.size === 1) break
      this.discount(key)
      log.empty()
      this.emptied.add(key)
    }
    for (const key of this.emptied) {
      if (this.emptied.size <= MAX_EMPTIED_LOGS) break
      this.entries.delete(key)
    }
  }
}

/** `max` would set aside room for every member at once: 374 KB for a set of 10,000. */
function newMembers({maxMembers}: SetLimits): Members {
  return new LRUCache({maxSize: maxMembers, sizeCalculation: () => 1, ttlResolution: 0})
}

/** To lru-cache, a time to live of 0 means for ever. */
function expiry(ttlMs: number): {ttl: number} {
  return {ttl: Math.max(ttlMs, Number.MIN_VALUE)}
}
