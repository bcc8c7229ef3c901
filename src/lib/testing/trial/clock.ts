import type {Clock} from '../../support/clock.js'

/** Stands still, and jumps over every wait. */
export class HeldClock implements Clock {
  constructor(private time: number) {}

  now(): number {
    return this.time
  }

  monotonic(): number {
    return this.time
  }

  after(ms: number, callback: () => void): () => void {
    const due = this.time + ms
    const immediate = setImmediate(() => {
      this.moveTo(due)
      callback()
    })
    return () => clearImmediate(immediate)
  }

  /** It never goes back. */
  moveTo(time: number): void {
    this.time = Math.max(this.time, time)
  }
}
