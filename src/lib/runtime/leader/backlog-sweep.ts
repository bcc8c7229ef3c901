import type {Database} from '../../store/database.js'
import type {Queued} from '../../store/execution-row.js'
import {reissue} from '../../store/queries/admission.js'
import {unstarted} from '../../store/queries/executions.js'
import type {Clock} from '../../support/clock.js'
import type {Queues} from '../admission/queues.js'

const PAGE = 500
/** How many pages of rows that need no job a round may pass over, so that they hide no lost job for long. */
const MAX_PASSED_OVER = 20
/** A job that a consumer holds for this long without claiming its row went down with that consumer. */
const UNCLAIMED_MS = 5000
/** How long a workflow is left alone after a worker has had no room for its jobs. */
const SET_ASIDE_MS = 3000

export interface SweepParts {
  readonly database: Database
  readonly queues: Queues
  readonly clock: Clock
}

/** Gives a job to each `new` row that the queue does not have: after a restart, a lost message or an emptied Redis. */
export class BacklogSweep {
  private after = 0
  private readonly setAsideAt = new Map<string, number>()
  private heldSince = new Map<string, number>()

  constructor(private readonly parts: SweepParts) {}

  noteSetAside(workflowId: string): void {
    this.setAsideAt.set(workflowId, this.parts.clock.monotonic())
  }

  /** Looks at one page a round, unless most of it needed jobs: then the queue has lost all, and it goes straight on. */
  async sweep(signal: AbortSignal): Promise<void> {
    const {database, queues, clock} = this.parts
    for (const [id, at] of this.setAsideAt) if (clock.monotonic() - at > SET_ASIDE_MS) this.setAsideAt.delete(id)
    for (let isUrgent = true, passedOver = 0; isUrgent && !signal.aborted; ) {
      const rows = await database.read(() => unstarted(this.after, PAGE))
      const statuses = [...(await queues.statusOf(rows.filter((row) => this.needsJob(row))))]
      const absent = statuses.filter(([, status]) => status === 'absent')
      for (const [row] of absent) queues.enqueue(row)
      await this.reissueUnclaimed(statuses.filter(([, status]) => status === 'active').map(([row]) => row))
      this.after = rows.length === PAGE ? Number(rows.at(-1)?.executionId) : 0
      const passesOver = statuses.length < PAGE / 2 && ++passedOver < MAX_PASSED_OVER
      isUrgent = this.after > 0 && (absent.length > PAGE / 2 || passesOver)
      // Let the event loop turn: SQLite answers without it.
      if (isUrgent) await new Promise(setImmediate)
    }
  }

  private needsJob(row: Queued): boolean {
    return !this.parts.queues.isHeld(row) && !this.setAsideAt.has(row.workflowId)
  }

  private async reissueUnclaimed(rows: readonly Queued[]): Promise<void> {
    const {database, queues} = this.parts
    const now = this.parts.clock.monotonic()
    for (const [job, since] of this.heldSince) if (now - since > 100 * UNCLAIMED_MS) this.heldSince.delete(job)
    for (const {executionId, epoch} of rows) {
      const job = `${executionId}:${epoch}`
      const since = this.heldSince.get(job) ?? now
      this.heldSince.set(job, since)
      const queued = now - since >= UNCLAIMED_MS && (await database.write(() => reissue(executionId, epoch, 'new')))
      if (queued) queues.enqueue(queued)
    }
  }
}
