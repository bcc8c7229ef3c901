import type {Services} from '../runtime/services.js'
import {isUnavailable} from '../store/patience.js'
import {type Repeating, repeat} from './async.js'
import {messageOf} from './errors.js'

/** Repeats a background task. An outage has been reported once already, by the part that noticed it. */
export function duty(
  name: string,
  everyMs: number | (() => number),
  task: () => Promise<void>,
  {log}: Services,
): Repeating {
  return repeat(everyMs, task, (error) => {
    log[isUnavailable(error) ? 'debug' : 'warn'](`${name} failed, and will be tried again: ${messageOf(error)}`)
  })
}
