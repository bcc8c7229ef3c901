import type {Clock} from '../../support/clock.js'
import {duty, EVERY_SECOND} from '../../support/duty.js'
import type {Logger} from '../../support/log.js'
import type {Repeating} from '../../support/repeat.js'
import type {Messages} from '../../transport/messages.js'
import type {Throttle} from '../admission/throttle.js'
import type {TriggerKeeper} from '../triggers/keeper.js'
import type {Schedules} from '../triggers/schedules.js'
import type {WaitTracker} from '../waits/wait-tracker.js'
import type {BacklogSweep} from './backlog-sweep.js'
import type {MemoryPruner} from './memory-pruner.js'
import type {OwnerWatch} from './owner-watch.js'
import type {Pruner} from './pruner.js'
import type {Recovery} from './recovery.js'

/** An owner that has been silent for this long is not waited for by a Wait that is due. */
const DOUBT_MS = 3000
const PRUNE_MS = 5000
/** The longest that the leader sleeps between looks at its triggers, and so how soon it sees a newly published one. */
const TRIGGERS_MS = 250

/** Those that keep something in memory are new for each term of leading. */
export interface DutyParts {
  readonly schedules: Schedules
  readonly triggers: TriggerKeeper
  readonly waits: WaitTracker
  readonly sweep: BacklogSweep
  readonly pruner: Pruner
  readonly memoryPruner: MemoryPruner
  readonly owners: OwnerWatch
  readonly recovery: Recovery
  readonly throttle: Throttle
  readonly messages: Messages
  readonly ownerTimeoutMs: number
  readonly clock: Clock
  readonly log: Logger
}

/** What the leader does. Each duty has its own timer, so that one that fails or is slow holds up no other. */
export function startDuties(parts: DutyParts): Repeating {
  const {schedules, triggers, waits, sweep, pruner, owners, recovery, clock} = parts
  const stepDown = new AbortController()
  const {signal} = stepDown
  let nextTickAt = 0
  const schedule = async (): Promise<void> => {
    nextTickAt = Number.POSITIVE_INFINITY
    nextTickAt = await schedules.tick()
  }
  const recover = async (): Promise<void> => {
    const lost = owners.silentFor(parts.ownerTimeoutMs)
    for (const id of lost) await recovery.settleLost(id, 'its process stopped sending heartbeats')
    for (const id of owners.silentFor(DOUBT_MS)) await recovery.takeOverDueWaits(id)
  }
  const stopListening = parts.messages.on('jobs-set-aside', ({workflowId}) => sweep.noteSetAside(workflowId))
  const duties = [
    duty('Scheduling', () => Math.min(nextTickAt - clock.now(), TRIGGERS_MS), schedule, parts),
    duty('Keeping triggers', TRIGGERS_MS, () => triggers.reconcile(), parts),
    duty('Tracking waits', EVERY_SECOND, () => waits.poll(signal), parts),
    duty('Recovery', EVERY_SECOND, recover, parts),
    duty('Sweeping the backlog', EVERY_SECOND, () => sweep.sweep(signal), parts),
    duty('Releasing held runs', EVERY_SECOND, () => parts.throttle.reconsiderAll(), parts),
    duty('Pruning', PRUNE_MS, () => pruner.prune(signal), parts),
    duty('Pruning memories', PRUNE_MS, () => parts.memoryPruner.prune(signal), parts),
  ]
  return {
    async stop() {
      stepDown.abort()
      stopListening()
      waits.clear()
      await Promise.all(duties.map((each) => each.stop()))
      await triggers.stop()
    },
  }
}
