import {setTimeout as sleep} from 'node:timers/promises'
import {BatonError} from '../support/errors.js'

const RETRY_MS = 250

export function isUnavailable(error: unknown): boolean {
  return error instanceof BatonError && error.refusal === 'unavailable'
}

/** Repeats reads until the database is back, for work that has started and must not fail because of an outage. */
export async function patiently<T>(work: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await work()
    } catch (error) {
      if (!isUnavailable(error)) throw error
      // A process that is shutting down does not stay up for this.
      await sleep(RETRY_MS, undefined, {ref: false})
    }
  }
}
