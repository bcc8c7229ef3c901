/**
 * The memory in which the main thread shows the watchdog what it is running. `PHASE` holds the number of the turn in
 * progress, or else one of the values below.
 */
export const PHASE = 0
export const REQUEST = 1

const IDLE = 0
export const REPORTING = -1
export const REPORTED = -2

/** A turn is one stretch of workflow JavaScript, during which the main thread neither reads nor writes. */
export class Turns {
  readonly memory = new Int32Array(new SharedArrayBuffer(8))
  private count = 0

  /** Runs `work` and says whether the watchdog has reported it as holding the process up. */
  take(id: number, work: () => void): boolean {
    this.count = (this.count % 0x7fffffff) + 1
    Atomics.store(this.memory, REQUEST, id)
    Atomics.store(this.memory, PHASE, this.count)
    work()
    if (Atomics.compareExchange(this.memory, PHASE, this.count, IDLE) === this.count) return false
    // Both threads write to one pipe, so the watchdog's line must be out before ours.
    Atomics.wait(this.memory, PHASE, REPORTING)
    Atomics.store(this.memory, PHASE, IDLE)
    return true
  }
}
