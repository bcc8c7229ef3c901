import type {Clock} from './clock.js'
import {isUnavailable, messageOf} from './errors.js'
import type {Logger} from './log.js'
import {type Repeating, repeat} from './repeat.js'

export const EVERY_SECOND = 1000

/** Repeats a background task. An outage has been reported once already, by the part that noticed it. */
export function duty(
  name: string,
  everyMs: number | (() => number),
  task: () => Promise<void>,
  {log, clock}: {readonly log: Logger; readonly clock: Clock},
): Repeating {
  const report = (error: unknown): void =>
    log[isUnavailable(error) ? 'debug' : 'warn'](`${name} failed, and will be tried again: ${messageOf(error)}`)
  return repeat(everyMs, task, report, clock)
}
