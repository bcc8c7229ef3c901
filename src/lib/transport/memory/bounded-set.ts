import type {SetLimits} from '../cache.js'

/** Members with their expiry, the one that was renewed longest ago first. */
export class BoundedSet {
  private readonly expiries = new Map<string, number>()

  add(member: string, {ttlMs, maxMembers}: SetLimits): void {
    this.expiries.delete(member)
    this.expiries.set(member, performance.now() + ttlMs)
    for (const oldest of this.expiries.keys()) {
      if (this.expiries.size <= maxMembers) return
      this.expiries.delete(oldest)
    }
  }

  has(member: string): boolean {
    return (this.expiries.get(member) ?? 0) > performance.now()
  }

  delete(member: string): void {
    this.expiries.delete(member)
  }
}
