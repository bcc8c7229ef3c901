import {type Repeating, repeat} from '../../support/async.js'
import {messageOf} from '../../support/errors.js'
import {isUnavailable} from '../patience.js'
import type {Runner} from '../runner.js'
import type {Services} from '../services.js'
import type {OwnerWatch} from './owner-watch.js'
import {Pruner} from './pruner.js'
import {BacklogSweep, settleLost} from './recovery.js'
import {Scheduler} from './scheduler.js'
import {WaitTracker} from './wait-tracker.js'

const SWEEP_MS = 1000
const PRUNE_MS = 5000
/** The longest that the scheduler sleeps, and so how soon it sees a newly published schedule. */
const SCHEDULER_MS = 250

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

/** Starts all that only the leader does. Each duty has its own clock, so that one that fails or is slow holds up no other. */
export function startLeaderDuties(services: Services, runner: Runner, owners: OwnerWatch): Repeating {
  const stepDown = new AbortController()
  const {signal} = stepDown
  const scheduler = new Scheduler(services, runner)
  const waits = new WaitTracker(services, runner)
  const backlog = new BacklogSweep(services)
  const pruner = new Pruner(services)
  let nextTickAt = 0
  const schedule = async (): Promise<void> => {
    nextTickAt = Number.POSITIVE_INFINITY
    nextTickAt = await scheduler.tick()
  }
  const recover = async (): Promise<void> => {
    for (const id of owners.silent()) await settleLost(id, 'its process stopped sending heartbeats', services)
  }
  const duties = [
    duty('Scheduling', () => Math.min(nextTickAt - Date.now(), SCHEDULER_MS), schedule, services),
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
    },
  }
}
