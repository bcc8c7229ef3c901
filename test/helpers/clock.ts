import type {Clock} from '../../src/lib/support/clock.js'

/** Goes on by itself, as the system's does, and can also be moved ahead, so that no test waits for real seconds. */
export class TestClock implements Clock {
  private skipped = 0
  private readonly timers = new Set<{dueAt: number; fire(): void; timer?: NodeJS.Timeout}>()

  now() {
    return Date.now() + this.skipped
  }

  monotonic() {
    return performance.now() + this.skipped
  }

  after(ms: number, callback: () => void) {
    const cancel = () => {
      clearTimeout(entry.timer)
      this.timers.delete(entry)
    }
    const entry = {
      dueAt: this.monotonic() + ms,
      fire() {
        cancel()
        callback()
      },
    }
    this.timers.add(entry)
    this.arm(entry)
    return cancel
  }

  /** Timers that are due by then fire in the next turns of the event loop. */
  advance(ms: number) {
    this.skipped += ms
    for (const entry of [...this.timers].sort((a, b) => a.dueAt - b.dueAt)) this.arm(entry)
  }

  private arm(entry) {
    clearTimeout(entry.timer)
    entry.timer = setTimeout(entry.fire, Math.min(Math.max(0, entry.dueAt - this.monotonic()), 2 ** 31 - 1))
  }
}
