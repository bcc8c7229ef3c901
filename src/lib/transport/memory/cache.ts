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
import {BoundedSet} from './bounded-set.js'

const SMALLEST_SWEEP = 64

type Value = string | BoundedSet | BoundedLog | Map<string, number>

export class MemoryCache implements Cache {
  private readonly entries = new Map<string, {value: Value; expiresAt: number}>()
  /** The logs that hold entries, the one that was appended to longest ago first. */
  private readonly filled = new Map<string, BoundedLog>()
  private readonly emptied = new Set<string>()
  private logBytes = 0
  private sweepAtSize = SMALLEST_SWEEP

  async get(key: string): Promise<string | undefined> {
    const value = this.find(key)
    return typeof value === 'string' ? value : undefined
  }

  async set(key: string, value: string, ttlMs: number): Promise<void> {
    this.keep(key, value, ttlMs)
  }

  async add(key: string, amounts: Totals, ttlMs: number): Promise<void> {
    const found = this.find(key)
    const totals = found instanceof Map ? found : new Map<string, number>()
    for (const [name, amount] of Object.entries(amounts)) totals.set(name, (totals.get(name) ?? 0) + amount)
    this.keep(key, totals, ttlMs)
  }

  async totals(key: string): Promise<Totals> {
    const found = this.find(key)
    return found instanceof Map ? Object.fromEntries(found) : {}
  }

  async delete(key: string): Promise<void> {
    this.forget(key)
  }

  async addMember(key: string, member: string, limits: SetLimits): Promise<void> {
    const found = this.find(key)
    const set = found instanceof BoundedSet ? found : new BoundedSet()
    set.add(member, limits)
    this.keep(key, set, limits.ttlMs)
  }

  async renewMember(key: string, member: string, limits: SetLimits): Promise<boolean> {
    const set = this.find(key)
    const isMember = set instanceof BoundedSet && set.has(member)
    if (isMember) await this.addMember(key, member, limits)
    return isMember
  }

  async removeMember(key: string, member: string): Promise<void> {
    const set = this.find(key)
    if (set instanceof BoundedSet) set.delete(member)
  }

  async append(key: string, entries: readonly string[], {ttlMs, maxBytes, maxTotalBytes}: LogLimits): Promise<void> {
    const found = this.find(key)
    const log = found instanceof BoundedLog ? found : new BoundedLog()
    this.discount(key)
    log.append(entries, maxBytes)
    this.filled.set(key, log)
    this.logBytes += log.bytes
    this.keep(key, log, ttlMs)
    this.emptyOldestLogs(maxTotalBytes)
  }

  async read(key: string, from?: LogPlace): Promise<LogSlice | undefined> {
    const log = this.find(key)
    return log instanceof BoundedLog ? log.read(from) : undefined
  }

  async close(): Promise<void> {
    for (const key of this.entries.keys()) this.forget(key)
  }

  private find(key: string): Value | undefined {
    const entry = this.entries.get(key)
    return entry && entry.expiresAt > performance.now() ? entry.value : undefined
  }

  private keep(key: string, value: Value, ttlMs: number): void {
    this.entries.set(key, {value, expiresAt: performance.now() + ttlMs})
    if (this.entries.size >= this.sweepAtSize) this.sweep()
  }

  private forget(key: string): void {
    this.entries.delete(key)
    this.discount(key)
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
      this.forget(key)
    }
  }

  /** Sweeping each time the size has doubled bounds memory at a constant cost for each write, with no timers. */
  private sweep(): void {
    const now = performance.now()
    for (const [key, {expiresAt}] of this.entries) if (expiresAt <= now) this.forget(key)
    this.sweepAtSize = Math.max(SMALLEST_SWEEP, 2 * this.entries.size)
  }
}
