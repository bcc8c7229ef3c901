import type {Queued} from '../../store/execution-row.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {JobQueue, JobStatus} from '../../transport/job-queue.js'
import type {ExecutionMode} from '../../workflow/items.js'
import type {Observer} from '../observe/events.js'

/** In regular mode each lane is a queue with a limit of its own. In queue mode all three are the one shared queue. */
export type Lane = 'production' | 'evaluation' | 'unlimited'
export type Lanes = Readonly<Record<Lane, JobQueue>>

export function laneOf(mode: ExecutionMode): Lane {
  if (mode === 'evaluation') return 'evaluation'
  return mode === 'manual' || mode === 'chat' || mode === 'cli' || mode === 'error' ? 'unlimited' : 'production'
}

/** Gives a committed `new` row its job. */
export class Queues {
  constructor(
    readonly lanes: Lanes,
    private readonly log: Logger,
    private readonly observe: Observer | undefined,
  ) {}

  /** A job that does not reach the queue is not lost: the leader's sweep finds its row. */
  enqueue({executionId, workflowId, epoch, priority, mode}: Queued): void {
    void this.observe?.({type: 'queued', executionId, workflowId, mode})
    this.lanes[laneOf(mode)].enqueue({executionId, workflowId, epoch, priority}).catch((error) => {
      this.log.debug(`The queue did not take a job: ${messageOf(error)}`, {executionId})
    })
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
