import {MAX_TIMER_MS} from './async.js'

/** Where an instance takes its time from, so that a test can move it. */
export interface Clock {
  /** Epoch milliseconds. It may step either way, so it says when and never how long. */
  now(): number
  /** Milliseconds since some fixed moment. It never steps back. */
  monotonic(): number
  /** Calls back once `ms` have passed on the monotonic side. Gives the function that cancels it. */
  after(ms: number, callback: () => void): () => void
}

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(ms, callback) {
    const timer = setTimeout(callback, Math.min(ms, MAX_TIMER_MS))
    return () => clearTimeout(timer)
  },
}

/** Rejects as soon as `signal` aborts. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted()
    const abort = (): void => {
      cancel()
      reject(signal?.reason)
    }
    const cancel = clock.after(ms, () => {
      signal?.removeEventListener('abort', abort)
      resolve()
    })
    signal?.addEventListener('abort', abort, {once: true})
  })
}
