import type {Database} from '../../store/database.js'
import {heartbeats} from '../../store/queries/owners.js'
import type {Clock} from '../../support/clock.js'

/** A longer gap between our own looks means that we, and not the others, may have been away. */
const MAX_GAP_MS = 2500

/** Every main watches the heartbeats, leader or not, so that a new leader already knows who is silent. */
export class OwnerWatch {
  private readonly owners = new Map<string, {beats: number | null; silentMs: number}>()
  private lastLookAt = 0

  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** Call it after each heartbeat of this process that succeeds: only time in which we could write counts as silence. */
  async look(): Promise<void> {
    const seen = await this.database.read(heartbeats)
    const now = this.clock.monotonic()
    const gap = now - this.lastLookAt
    this.lastLookAt = now
    const before = new Map(this.owners)
    this.owners.clear()
    for (const {id, beats} of seen) {
      const last = before.get(id)
      const isUnchanged = last?.beats === beats
      this.owners.set(id, {beats, silentMs: isUnchanged ? last.silentMs + (gap > MAX_GAP_MS ? 0 : gap) : 0})
    }
  }

  /** After an outage the others need time to reconnect, so their silence is counted afresh. */
  reset(): void {
    this.owners.clear()
  }

  silentFor(ms: number): string[] {
    return [...this.owners].filter(([, {silentMs}]) => silentMs >= ms).map(([id]) => id)
  }
}
