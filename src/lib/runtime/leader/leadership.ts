import type {Repeating} from '../../support/async.js'
import {duty} from '../../support/duty.js'
import type {Transports} from '../../transport/transports.js'
import type {Admission} from '../admission/admission.js'
import type {Services} from '../services.js'
import {TriggerKeeper} from '../triggers/keeper.js'
import {Schedules} from '../triggers/schedules.js'
import {WaitTracker} from '../waits/wait-tracker.js'
import {BacklogSweep} from './backlog-sweep.js'
import type {OwnerWatch} from './owner-watch.js'
import {Pruner} from './pruner.js'
import {settleLost, takeOverDueWaits} from './recovery.js'

const SWEEP_MS = 1000
/** An owner that has been silent for this long is not waited for by a Wait that is due. */
const DOUBT_MS = 3000
const PRUNE_MS = 5000
/** The longest that the scheduler sleeps, and so how soon it sees a newly published schedule. */
const SCHEDULER_MS = 250

/** A main's part in leading: it stands for election, and runs the leader's duties for as long as it leads. */
export class Leadership {
  private duties: Repeating | undefined
  private stopping: Promise<unknown> | undefined

  constructor(
    services: Services,
    private readonly transports: Pick<Transports, 'leader' | 'registry'>,
    runner: Admission,
    owners: OwnerWatch,
  ) {
    transports.leader.campaign((isLeader) => {
      this.stopping = Promise.all([this.stopping, this.duties?.stop()]).then(() => {})
      this.duties = isLeader ? startDuties(services, runner, owners) : undefined
      services.log.info(isLeader ? 'This main is now the leader' : 'This main is no longer the leader')
    })
    // Every main acts on a death, since the leader may be the one that died. If all fail, the heartbeats tell later.
    transports.registry.onExit(({id, pid, cause}) => {
      settleLost(id, `its process (pid ${pid}) ${cause}`, services).catch(() => {})
    })
  }

  /** Safe to call twice. */
  async resign(): Promise<void> {
    await Promise.all([this.stopping, this.duties?.stop(), this.transports.leader.close()])
  }
}

/** Each duty has its own clock, so that one that fails or is slow holds up no other. */
function startDuties(services: Services, runner: Admission, owners: OwnerWatch): Repeating {
  const stepDown = new AbortController()
  const {signal} = stepDown
  const scheduler = new Schedules(services, runner)
  const waits = new WaitTracker(services, runner)
  const backlog = new BacklogSweep(services)
  const pruner = new Pruner(services)
  const triggers = new TriggerKeeper(services, runner)
  let nextTickAt = 0
  const schedule = async (): Promise<void> => {
    nextTickAt = Number.POSITIVE_INFINITY
    nextTickAt = await scheduler.tick()
  }
  const recover = async (): Promise<void> => {
    const lost = owners.silentFor(services.settings.executions.ownerTimeoutMs)
    for (const id of lost) await settleLost(id, 'its process stopped sending heartbeats', services)
    for (const id of owners.silentFor(DOUBT_MS)) await takeOverDueWaits(id, services)
  }
  const duties = [
    duty('Scheduling', () => Math.min(nextTickAt - Date.now(), SCHEDULER_MS), schedule, services),
    duty('Keeping triggers', SCHEDULER_MS, () => triggers.reconcile(), services),
    duty('Tracking waits', SWEEP_MS, () => waits.poll(signal), services),
    duty('Recovery', SWEEP_MS, recover, services),
    duty('Sweeping the backlog', SWEEP_MS, () => backlog.sweep(signal), services),
    duty('Pruning', PRUNE_MS, () => pruner.prune(signal), services),
  ]
  return {
    async stop() {
      stepDown.abort()
      waits.clear()
      await Promise.all(duties.map((each) => each.stop()))
      await triggers.stop()
    },
  }
}
