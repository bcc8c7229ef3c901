import {NodeOperationError} from '../../engine/errors.js'
import type {ChildResult} from '../../engine/host.js'
import type {Database} from '../../store/database.js'
import {isFinal, type Queued, type Status} from '../../store/execution-row.js'
import {patiently} from '../../store/patience.js'
import {childResultAt} from '../../store/queries/effects.js'
import {findQueued} from '../../store/queries/executions.js'
import {type Clock, sleep} from '../../support/clock.js'
import type {Job} from '../../transport/job-queue.js'
import type {ExecutionLink} from '../../workflow/items.js'
import type {Queues} from '../admission/queues.js'
import type {AwaitedBy} from './active-execution.js'

const POLL_MS = {least: 5, most: 2000}

export interface QueuedChildParts {
  readonly database: Database
  readonly clock: Clock
  readonly queues: Queues
  /** Claims the row and runs it. Gives nothing if another has been quicker. */
  runJob(job: Job, awaitedBy: AwaitedBy): Promise<ChildResult | undefined>
}

/**
 * Waits in place for a child that its policy has held back or a loss has queued again, so that the parent keeps its caller. Any worker may take the
 * child's job. The parent tries too, since under a firm limit every slot may be held by a parent like it.
 */
export async function awaitQueuedChild(
  link: ExecutionLink,
  place: string,
  awaitedBy: AwaitedBy,
  {database, clock, queues, runJob}: QueuedChildParts,
): Promise<ChildResult> {
  const {parent} = awaitedBy
  await parent.effects.beforeWaiting()
  const isFree = (child: Queued & {status: Status}): boolean => child.status === 'new' && !queues.isHeld(child)
  for (let pauseMs = POLL_MS.least; ; pauseMs = Math.min(2 * pauseMs, POLL_MS.most)) {
    const child = await patiently(() => database.read(() => findQueued(link.executionId)))
    if (child?.status === 'waiting') return {status: 'waiting', link}
    if (!child || isFinal(child.status)) break
    const result = isFree(child) && (await runJob(child, awaitedBy))
    if (result) return result
    await sleep(clock, pauseMs, parent.signal)
  }
  const result = await patiently(() => database.read(() => childResultAt(parent.execution.id, place)))
  if (result) return result
  throw new NodeOperationError(`The sub-workflow's execution ${link.executionId} has ended with no result`)
}
