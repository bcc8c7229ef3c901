import {setTimeout as sleep} from 'node:timers/promises'
import {isUnavailable} from '../support/errors.js'

const RETRY_MS = 250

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
