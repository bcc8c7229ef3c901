import type {Pause} from '../../engine/host.js'
import type {ExecutionRow, Queued} from '../../store/execution-row.js'
import {reissue} from '../../store/queries/admission.js'
import {unstarted} from '../../store/queries/executions.js'
import {forget, runningRows} from '../../store/queries/owners.js'
import {pause} from '../../store/queries/progress.js'
import {endFromOutside} from '../execution/endings.js'
import type {Services} from '../services.js'

const PAGE = 500
/** A job that a consumer holds for this long without claiming its row went down with that consumer. */
const UNCLAIMED_MS = 5000

/**
 * Settles the running rows of an owner that is gone. One that was sleeping in a Wait becomes `waiting`, as do the
 * ancestors that await it; the rest end `crashed`. Any process may call this, and several at once.
 */
export async function settleLost(ownerId: string, cause: string, services: Services): Promise<void> {
  await settleRows(await services.database.read(() => runningRows(ownerId)), cause, services)
  await services.database.write(() => forget(ownerId))
}

/** `rows` must have children before their parents. */
export async function settleRows(rows: readonly ExecutionRow[], cause: string, services: Services): Promise<void> {
  const awaitingSleeper = new Set<string | null>()
  const settledChildren = new Map<string | null, Promise<unknown>>()
  const error = {name: 'WorkflowCrashedError', message: `The execution was lost: ${cause}`, timestamp: Date.now()}
  const crash = async (row: ExecutionRow): Promise<void> => {
    if (await endFromOutside(row, 'crashed', error, services)) services.log.warn(error.message, {executionId: row.id})
  }
  const settlements = rows.map((row) => {
    const isAsleep = row.waitTill !== null
    const why: Pause | undefined = isAsleep
      ? {for: 'time', till: row.waitTill as number}
      : awaitingSleeper.has(row.id)
        ? {for: 'children'}
        : undefined
    const settle = (): Promise<void> => (why ? putToWait(row, why, services) : crash(row))
    // A parent that ended first would cancel its child, which has crashed.
    const settled = (settledChildren.get(row.id) ?? Promise.resolve()).then(settle)
    if (row.relation === 'awaited') {
      settledChildren.set(row.parentId, settled)
      if (why) awaitingSleeper.add(row.parentId)
    }
    return settled
  })
  await Promise.all(settlements)
}

async function putToWait({id, epoch, spentMs}: ExecutionRow, why: Pause, services: Services): Promise<void> {
  const paused = await services.database.write(() => pause({id, epoch, spentMs, pause: why, at: Date.now()}))
  if (paused?.woken) services.dispatcher.dispatch(paused.woken)
}

/** Gives a job to each `new` row that the queue does not have: after a restart, a lost message or an emptied Redis. */
export class BacklogSweep {
  private after = 0
  private heldSince = new Map<string, number>()

  constructor(private readonly services: Services) {}

  /** Looks at one page a round, unless most of it needed jobs: then the queue has lost all, and it goes straight on. */
  async sweep(signal: AbortSignal): Promise<void> {
    const {database, dispatcher} = this.services
    for (let isUrgent = true; isUrgent && !signal.aborted; ) {
      const rows = await database.read(() => unstarted(this.after, PAGE))
      const statuses = [...(await dispatcher.statusOf(rows))]
      const absent = statuses.filter(([, status]) => status === 'absent')
      for (const [row] of absent) dispatcher.dispatch(row)
      await this.reissueUnclaimed(statuses.filter(([, status]) => status === 'active').map(([row]) => row))
      this.after = rows.length === PAGE ? Number(rows.at(-1)?.executionId) : 0
      isUrgent = this.after > 0 && absent.length > PAGE / 2
      // Let the event loop turn: SQLite answers without it.
      if (isUrgent) await new Promise(setImmediate)
    }
  }

  private async reissueUnclaimed(rows: readonly Queued[]): Promise<void> {
    const {database, dispatcher} = this.services
    const now = Date.now()
    for (const [job, since] of this.heldSince) if (now - since > 100 * UNCLAIMED_MS) this.heldSince.delete(job)
    for (const {executionId, epoch} of rows) {
      const job = `${executionId}:${epoch}`
      const since = this.heldSince.get(job) ?? now
      this.heldSince.set(job, since)
      const queued = now - since >= UNCLAIMED_MS && (await database.write(() => reissue(executionId, epoch, 'new')))
      if (queued) dispatcher.dispatch(queued)
    }
  }
}
