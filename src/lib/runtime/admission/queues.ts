import type {Queued} from '../../store/execution-row.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {Job, JobQueue, JobStatus} from '../../transport/job-queue.js'
import type {ExecutionMode} from '../../workflow/items.js'
import type {Observer} from '../observe/events.js'
import type {Throttle} from './throttle.js'

/** In regular mode each lane is a queue with a limit of its own. In queue mode all three are the one shared queue. */
export type Lane = 'production' | 'evaluation' | 'unlimited'
export type Lanes = Readonly<Record<Lane, JobQueue>>

export function laneOf(mode: ExecutionMode): Lane {
  if (mode === 'evaluation') return 'evaluation'
  return mode === 'manual' || mode === 'chat' || mode === 'cli' || mode === 'error' ? 'unlimited' : 'production'
}

/** After this many losses an execution runs apart, as it may be what has killed its neighbours. */
const LOSSES_TO_RUN_APART = 2

/** Gives a committed `new` row its job, once its workflow's policy lets it through. */
export class Queues {
  constructor(
    readonly lanes: Lanes,
    private readonly throttle: Throttle,
    private readonly log: Logger,
    private readonly observe: Observer | undefined,
  ) {}

  /** A job that does not reach the queue is not lost: the leader's sweep finds its row. */
  enqueue(row: Queued): void {
    const {executionId, workflowId, epoch, priority, mode, losses} = row
    if (this.isHeld(row)) return void this.throttle.reconsider(workflowId)
    const job: Job = {executionId, workflowId, epoch, priority, runsApart: losses >= LOSSES_TO_RUN_APART || undefined}
    void this.observe?.({type: 'queued', executionId, workflowId, mode})
    this.lanes[laneOf(mode)].enqueue(job).catch((error) => {
      this.log.debug(`The queue did not take a job: ${messageOf(error)}`, {executionId})
    })
  }

  isHeld({isReleased, workflowId}: Queued): boolean {
    return !isReleased && this.throttle.limits(workflowId)
  }

  async statusOf(rows: readonly Queued[]): Promise<Map<Queued, JobStatus>> {
    const statuses = new Map<Queued, JobStatus>()
    for (const queue of new Set(Object.values(this.lanes))) {
      const inQueue = rows.filter(({mode}) => this.lanes[laneOf(mode)] === queue)
      if (inQueue.length === 0) continue
      for (const [index, status] of (await queue.statusOf(inQueue)).entries())
        statuses.set(inQueue[index] as Queued, status)
    }
    return statuses
  }
}
