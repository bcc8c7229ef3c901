import type {Services} from '../runtime/services.js'
import type {Worker} from '../runtime/worker/worker.js'
import {forget} from '../store/queries/owners.js'
import {type Repeating, untilAborted, within} from '../support/async.js'
import {messageOf} from '../support/errors.js'

/** The last writes are not worth waiting out an outage for: recovery does the same a little later. */
const LAST_WRITES_MS = 3000

/** Lets running executions finish until the deadline, settles those that have not, and ends the heartbeat. */
export async function leave(
  services: Services,
  presence: readonly Repeating[],
  workforce: Worker | undefined,
  deadline: AbortSignal,
): Promise<void> {
  const {database, log, owner} = services
  if (workforce) {
    await untilAborted(deadline, workforce.stopTakingJobs())
    await workforce.untilIdle(deadline)
  }
  const lastWrites = async (): Promise<void> => {
    await Promise.all([...presence, workforce?.standIn].map((each) => each?.stop()))
    if (workforce && !workforce.isIdle) await workforce.abandon('its process shut down before it had finished')
    else await database.write(() => forget(owner.id))
  }
  await within(LAST_WRITES_MS, lastWrites()).catch((error) => log.warn(`The last writes failed: ${messageOf(error)}`))
}
