import {setMaxListeners} from 'node:events'
import type {Version} from '../workflows/versions.js'
import {type Keep, KeptTrigger, type TriggerParts} from './kept-trigger.js'
import {keepListening} from './listening.js'
import {keepPolling} from './polling.js'
import {announce, type Publishing} from './publishings.js'
import {register, unregisterOthers} from './registration.js'

/** Takes back what an earlier version registered, then keeps this one's triggers going until `signal` aborts. */
export async function keepTriggers(
  workflowId: string,
  published: {readonly version: Version; readonly publishing: Publishing} | undefined,
  parts: TriggerParts,
  signal: AbortSignal,
): Promise<void> {
  setMaxListeners(0, signal)
  const keptOf: Keep = (planned, of) => new KeptTrigger(planned, of, parts, signal)
  await unregisterOthers(workflowId, published?.version, parts, keptOf)
  if (!published || signal.aborted) return
  const {version, publishing} = published
  await Promise.all([
    register(version, parts, keptOf),
    ...version
      .triggersOf('publishing')
      .map(({planned, trigger}) => announce(trigger, keptOf(planned, version), publishing)),
    ...version.triggersOf('poll').map(({planned, trigger}) => keepPolling(trigger, keptOf(planned, version))),
    ...version.triggersOf('listen').map(({planned, trigger}) => keepListening(trigger, keptOf(planned, version))),
  ])
}
