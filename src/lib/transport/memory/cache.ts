import type {Cache, LogLimits, LogPlace, LogSlice, Totals} from '../cache.js'
import {BoundedLog} from './bounded-log.js'

const SMALLEST_SWEEP = 64

type Value = string | BoundedLog | Map<string, number>

export class MemoryCache implements Cache {
  private readonly entries = new Map<string, {value: Value; expiresAt: number}>()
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

  async prolong(key: string, ttlMs: number): Promise<boolean> {
    const value = this.find(key)
    if (value !== undefined) this.keep(key, value, ttlMs)
    return value !== undefined
  }

  async delete(key: string): Promise<void> {
    this.entries.delete(key)
  }

  async append(key: string, entries: readonly string[], {ttlMs, maxBytes}: LogLimits): Promise<void> {
    const found = this.find(key)
    const log = found instanceof BoundedLog ? found : new BoundedLog()
    log.append(entries, maxBytes)
    this.keep(key, log, ttlMs)
  }

  async read(key: string, from?: LogPlace): Promise<LogSlice | undefined> {
    const log = this.find(key)
    return log instanceof BoundedLog ? log.read(from) : undefined
  }

  async close(): Promise<void> {
    this.entries.clear()
  }

  private find(key: string): Value | undefined {
    const entry = this.entries.get(key)
    return entry && entry.expiresAt > performance.now() ? entry.value : undefined
  }

  private keep(key: string, value: Value, ttlMs: number): void {
    this.entries.set(key, {value, expiresAt: performance.now() + ttlMs})
    if (this.entries.size >= this.sweepAtSize) this.sweep()
  }

  /** Sweeping each time the size has doubled bounds memory at a constant cost for each write, with no timers. */
  private sweep(): void {
    const now = performance.now()
    for (const [key, {expiresAt}] of this.entries) if (expiresAt <= now) this.entries.delete(key)
    this.sweepAtSize = Math.max(SMALLEST_SWEEP, 2 * this.entries.size)
  }
}
