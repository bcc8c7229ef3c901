import {hostname} from 'node:os'
import type {Role} from '../../config/settings.js'
import type {Database} from '../../store/database.js'
import type {Owner} from '../../store/execution-row.js'
import {beat, forget} from '../../store/queries/owners.js'
import {untilAborted, within} from '../../support/async.js'
import type {Clock} from '../../support/clock.js'
import {duty, EVERY_SECOND} from '../../support/duty.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {Repeating} from '../../support/repeat.js'
import type {Transports} from '../../transport/transports.js'
import type {OwnerWatch} from '../leader/owner-watch.js'
import type {Counters} from '../observe/counters.js'
import type {Deployment} from '../workflows/deployment.js'
import type {Worker} from './worker.js'

/** The last writes are not worth waiting out an outage for: recovery does the same a little later. */
const LAST_WRITES_MS = 3000

export interface PresenceParts {
  readonly role: Role
  readonly owner: Owner
  readonly clock: Clock
  readonly log: Logger
  readonly database: Database
  readonly deployment: Deployment
  readonly transports: Pick<Transports, 'registry' | 'leader'>
  readonly counters?: Counters
  readonly worker?: Worker
  readonly owners?: OwnerWatch
}

/** What every server does each second: beat, catch up with the revision, check its claims and report its figures. */
export class Presence {
  private readonly duties: readonly Repeating[]

  constructor(private readonly parts: PresenceParts) {
    const {role, owner, clock, transports, worker} = parts
    const identity = {id: owner.id, role, host: hostname(), pid: process.pid, startedAt: clock.now()}
    transports.registry.announce(() => {
      const {rss, heapUsed} = process.memoryUsage()
      return {...identity, leader: transports.leader.isLeader, rss, heapUsed, executions: worker?.executionIds ?? []}
    })
    this.duties = [
      duty('The heartbeat', EVERY_SECOND, () => this.beat(), parts),
      duty('Catching up', EVERY_SECOND, () => this.catchUp(), parts),
    ]
  }

  /** Lets running executions finish until the deadline, settles those that have not, and ends the heartbeat. */
  async leave(deadline: AbortSignal): Promise<void> {
    const {database, log, owner, worker} = this.parts
    await untilAborted(deadline, worker?.stopTakingWork())
    await worker?.untilIdle(deadline)
    const lastWrites = async (): Promise<void> => {
      await Promise.all(this.duties.map((each) => each.stop()))
      await worker?.close()
      await database.write(() => forget(owner.id))
    }
    await within(LAST_WRITES_MS, lastWrites()).catch((error) => log.warn(`The last writes failed: ${messageOf(error)}`))
  }

  private async beat(): Promise<void> {
    const {database, owner, worker, owners} = this.parts
    try {
      // In a shared transaction that waits for a lock, it would hold the row that the stand-in needs.
      await database.writeAlone(() => beat(owner.id))
      worker?.noteBeat()
      await owners?.look()
    } catch (error) {
      owners?.reset()
      throw error
    }
  }

  private async catchUp(): Promise<void> {
    const {counters, deployment, worker} = this.parts
    counters?.report()
    await deployment.refresh()
    await worker?.reconcile()
  }
}
