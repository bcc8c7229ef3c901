import type {Listener, Trigger} from '../../engine/trigger.js'
import {isFinal} from '../../store/execution-row.js'
import {patiently} from '../../store/patience.js'
import {find} from '../../store/queries/executions.js'
import {removeExecutions} from '../../store/queries/pruning.js'
import {untilAborted, within} from '../../support/async.js'
import {isSaved} from '../workflows/settings.js'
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
    const startedAt = kept.parts.clock.monotonic()
    const listener: Listener = {
      ready: () =>
        kept.parts.log.info(`"${kept.planned.node.name}" is listening`, {workflowId: kept.version.workflowId}),
      fail: (error) => kept.recordFailure(error),
      async emit(items, {key, awaitsEnd}) {
        const origin = awaitsEnd ? ({keep: true} as const) : undefined
        const id = await kept.start({items, key, origin, staticData: context.takeStaticChange()})
        return !awaitsEnd || succeeds(id, kept)
      },
    }
    const listening = trigger.listen(context, listener, kept.signal).then(
      () => context.saveStaticData(),
      (error) => {
        if (kept.parts.clock.monotonic() - startedAt > STEADY_MS) failures = 0
        if (kept.signal.aborted) return undefined
        // One execution tells of an outage, however many tries it lasts.
        return failures === 0 ? kept.recordFailure(error) : kept.warn('still cannot listen', error)
      },
    )
    await untilAborted(kept.signal, listening)
    await within(CLOSE_MS, listening)
  } while (await kept.backOff(++failures))
}

/**
 * The execution is kept until its outcome has been read, whatever the save settings say. One that is gone all the same
 * is not known to have succeeded, and a broker must not drop its message.
 */
async function succeeds(id: string, kept: KeptTrigger): Promise<boolean> {
  const {database, settings} = kept.parts
  for (let waitMs = 10; await kept.pause(waitMs); waitMs = Math.min(waitMs * 2, 500)) {
    const row = await patiently(() => database.read(() => find(id)))
    if (!row) return false
    if (!isFinal(row.status)) continue
    if (!isSaved(row.status, undefined, kept.version.definition.settings, settings)) {
      await database.writePatiently(() => removeExecutions([Number(id)], kept.parts.clock.now()))
    }
    return row.status === 'success'
  }
  return false
}
