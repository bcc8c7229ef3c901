import type {Listener, Trigger} from '../../engine/trigger.js'
import {find} from '../../store/queries/executions.js'
import {untilAborted, within} from '../../support/async.js'
import {patiently} from '../patience.js'
import type {KeptTrigger} from './kept-trigger.js'

/** The time that a trigger gets to close its connection. */
const CLOSE_MS = 5000
/** A trigger that has listened for this long starts its backoff afresh. */
const STEADY_MS = 60_000

/** Starts the trigger again whenever it gives up, or its process is lost. */
export async function keepListening(trigger: Trigger & {kind: 'listen'}, kept: KeptTrigger): Promise<void> {
  let failures = 0
  do {
    const context = kept.context()
    const startedAt = Date.now()
    const listener: Listener = {
      ready: () =>
        kept.services.log.info(`"${kept.planned.node.name}" is listening`, {workflowId: kept.version.workflowId}),
      fail: (error) => kept.recordFailure(error),
      async emit(items, {key, awaitsEnd}) {
        const id = await kept.start({items, key, staticData: context.heldStaticData.takeChanges()})
        return !awaitsEnd || succeeds(id, kept)
      },
    }
    const listening = trigger.listen(context, listener, kept.signal).then(
      () => context.saveStaticData(),
      (error) => {
        if (Date.now() - startedAt > STEADY_MS) failures = 0
        if (kept.signal.aborted) return undefined
        // One execution tells of an outage, however many tries it lasts.
        return failures === 0 ? kept.recordFailure(error) : kept.warn('still cannot listen', error)
      },
    )
    await untilAborted(kept.signal, listening)
    await within(CLOSE_MS, listening)
  } while (await kept.backOff(++failures))
}

/** An execution that is gone has ended, and was not to be kept. */
async function succeeds(id: string, kept: KeptTrigger): Promise<boolean> {
  for (let waitMs = 10; await kept.pause(waitMs); waitMs = Math.min(waitMs * 2, 500)) {
    const status = (await patiently(() => kept.services.database.read(() => find(id))))?.status ?? 'success'
    if (!['new', 'running', 'waiting'].includes(status)) return status === 'success'
  }
  return false
}
