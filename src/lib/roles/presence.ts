import {hostname} from 'node:os'
import type {Role} from '../config/settings.js'
import type {OwnerWatch} from '../runtime/leader/owner-watch.js'
import {Counters} from '../runtime/observe/counters.js'
import type {Worker} from '../runtime/worker/worker.js'
import {beat} from '../store/queries/owners.js'
import {revision} from '../store/queries/state.js'
import {type Repeating, within} from '../support/async.js'
import {duty} from '../support/duty.js'
import type {Assembly} from './assembly.js'

export const EVERY_SECOND = 1000
const READINESS_MS = 3000

/** What every server does each second: beat, catch up with the revision, check its claims and report its figures. */
export function keepPresent(
  {services, transports}: Assembly,
  role: Role,
  workforce?: Worker,
  owners?: OwnerWatch,
): Repeating[] {
  const {database, deployment, messages, owner, tallies} = services
  const counters = new Counters(transports.cache, services.settings.metrics)
  const startedAt = Date.now()
  transports.registry.announce(() => {
    const {rss, heapUsed} = process.memoryUsage()
    const executions = [...(workforce?.executor.active.keys() ?? [])]
    return {
      id: owner.id,
      role,
      host: hostname(),
      pid: process.pid,
      startedAt,
      leader: transports.leader.isLeader,
      rss,
      heapUsed,
      executions,
    }
  })
  const heartbeat = async (): Promise<void> => {
    try {
      // In a shared transaction that waits for a lock, it would hold the row that the stand-in needs.
      await database.writeAlone(() => beat(owner.id))
      workforce?.standIn?.noteBeat()
      await owners?.look()
    } catch (error) {
      owners?.reset()
      throw error
    }
  }
  const catchUp = async (): Promise<void> => {
    const tally = tallies.take()
    // Where processes share no cache, each one that serves metrics adds up what it hears.
    if (tally && transports.kinds.cache === 'memory') messages.broadcast({type: 'tally', tally})
    else if (tally) void counters.add(tally)
    await deployment.refresh()
    await workforce?.reconciler.reconcile()
  }
  return [
    duty('The heartbeat', EVERY_SECOND, heartbeat, services),
    duty('Catching up', EVERY_SECOND, catchUp, services),
  ]
}

/** By real round trips, so that a half-open socket shows. */
export async function isReady({services: {database}, transports}: Assembly): Promise<boolean> {
  if (transports.supervision?.clusterIsUp === false || !database.isWritable) return false
  const answers = Promise.all([database.read(revision), transports.ping()])
  return Boolean(await within(READINESS_MS, answers).catch(() => false))
}
