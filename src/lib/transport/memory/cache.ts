import type {Cache} from '../cache.js'

const SMALLEST_SWEEP = 64

export class MemoryCache implements Cache {
  private readonly entries = new Map<string, {value: string; expiresAt: number}>()
  private sweepAtSize = SMALLEST_SWEEP

  async get(key: string): Promise<string | undefined> {
    const entry = this.entries.get(key)
    return entry && entry.expiresAt > Date.now() ? entry.value : undefined
  }

  async set(key: string, value: string, ttlMs: number): Promise<void> {
    this.entries.set(key, {value, expiresAt: Date.now() + ttlMs})
    if (this.entries.size >= this.sweepAtSize) this.sweep()
  }

  async delete(key: string): Promise<void> {
    this.entries.delete(key)
  }

  async close(): Promise<void> {
    this.entries.clear()
  }

  /** Sweeping each time the size has doubled bounds memory at a constant cost for each write, with no timers. */
  private sweep(): void {
    const now = Date.now()
    for (const [key, {expiresAt}] of this.entries) if (expiresAt <= now) this.entries.delete(key)
    this.sweepAtSize = Math.max(SMALLEST_SWEEP, 2 * this.entries.size)
  }
}
