import {within} from '../support/async.js'

const FIRST_PAUSE_MS = 1000
const MAX_PAUSE_MS = 10_000
/** A package that hangs while it loads holds up its first user for the whole time, and later ones only for this long. */
const PATIENCE_MS = 5000

/** Loads once. A failure may pass, as on a busy machine, so it stands only for a pause that grows with each one. */
export class RetriedLoad<T> {
  private outcome: Promise<T> | undefined
  private retryAt = 0
  private pauseMs = FIRST_PAUSE_MS

  constructor(private readonly load: () => Promise<T>) {}

  get(): Promise<T> {
    const earlier = this.outcome
    if (earlier && performance.now() < this.retryAt) return earlier
    this.retryAt = Number.POSITIVE_INFINITY
    const attempt = this.load()
    const settle = (): void => {
      this.outcome = attempt
    }
    attempt.then(settle, () => {
      settle()
      this.retryAt = performance.now() + this.pauseMs
      this.pauseMs = Math.min(2 * this.pauseMs, MAX_PAUSE_MS)
    })
    this.outcome = earlier ? within(PATIENCE_MS, attempt).then((loaded) => loaded ?? earlier) : attempt
    return this.outcome
  }

  /** Like `get`, but it starts no second attempt. */
  latest(): Promise<T> {
    return this.outcome ?? this.get()
  }
}
