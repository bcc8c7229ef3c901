import {within} from '../support/async.js'
import {BatonError, messageOf} from '../support/errors.js'

const PATIENCE_MS = 3000

/** What `call` gives, or an `unavailable` refusal that names `service` when it fails or takes more than a few seconds. */
export async function inTime<T>(service: string, call: Promise<T>): Promise<T> {
  const refuse = (why: string, cause?: unknown): never => {
    throw new BatonError('unavailable', 'transport-unavailable', `${service} is unavailable: ${why}`, {cause})
  }
  const answered = call.then(
    (value) => ({value}),
    (error) => refuse(messageOf(error), error),
  )
  const answer = await within(PATIENCE_MS, answered)
  return answer ? answer.value : refuse(`no answer within ${PATIENCE_MS / 1000} s.`)
}
