import type {Database} from '../../store/database.js'
import type {Owner} from '../../store/execution-row.js'
import {claimsOf, runningRows} from '../../store/queries/owners.js'
import type {Executor} from '../execution/executor.js'
import type {Recovery} from '../leader/recovery.js'
import type {Claims} from './claims.js'

/** An execution younger than this has not had time to miss a message. */
const SETTLED_MS = 1000
/** A row is committed a moment before its execution starts, so one sighting proves nothing. */
const ORPHAN_SIGHTINGS = 3

export interface ReconcilerParts {
  readonly owner: Owner
  readonly database: Database
  readonly recovery: Recovery
  readonly executor: Executor
  readonly claims: Claims
}

/** Compares what this process is running with the rows that name it as their owner, which makes up for lost messages. */
export class Reconciler {
  private sightings = new Map<string, number>()

  constructor(private readonly parts: ReconcilerParts) {}

  async reconcile(): Promise<void> {
    const {database, owner, recovery, executor, claims} = this.parts
    const settled = [...executor.active.values()].filter(({elapsedMs}) => elapsedMs > SETTLED_MS)
    const owned = new Map((await database.read(() => claimsOf(owner.id))).map(({id, epoch}) => [id, epoch]))
    for (const execution of settled) {
      if (owned.get(execution.assignment.id) !== execution.assignment.epoch) execution.stop.request('withdrawn')
    }

    const orphans = [...owned.keys()].filter((id) => !executor.active.has(id) && !claims.inHand.has(id))
    this.sightings = new Map(orphans.map((id) => [id, (this.sightings.get(id) ?? 0) + 1]))
    const confirmed = orphans.filter((id) => (this.sightings.get(id) ?? 0) >= ORPHAN_SIGHTINGS)
    if (confirmed.length === 0) return
    const rows = (await database.read(() => runningRows(owner.id))).filter(
      (row) => confirmed.includes(row.id) && row.epoch === owned.get(row.id),
    )
    await recovery.settleRows(rows, 'its process lost touch with the database while it was being saved')
  }
}
