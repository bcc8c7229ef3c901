import {NodeOperationError} from '../../engine/errors.js'
import type {ChildResult} from '../../engine/host.js'
import type {Database} from '../../store/database.js'
import {isFinal, type Queued, type Status} from '../../store/execution-row.js'
import {patiently} from '../../store/patience.js'
import {childResultAt} from '../../store/queries/effects.js'
import {findQueued} from '../../store/queries/executions.js'
import {firstReleased, releaseOne} from '../../store/queries/policies.js'
import {type Clock, sleep} from '../../support/clock.js'
import type {Job} from '../../transport/job-queue.js'
import type {ExecutionLink} from '../../workflow/items.js'
import type {Assignment} from '../admission/launch.js'
import type {Queues} from '../admission/queues.js'
import type {AwaitedBy} from './active-execution.js'

const POLL_MS = {least: 5, most: 2000}

export interface QueuedChildParts {
  readonly database: Database
  readonly clock: Clock
  readonly queues: Queues
  /** Claims the row and runs it. Gives nothing if another has been quicker. */
  runJob(job: Job, awaitedBy?: AwaitedBy): Promise<ChildResult | undefined>
}

/**
 * Waits in place for a child that its policy has held back or a loss has queued again, so that the parent keeps its caller. Any worker may take the
 * child's job. The parent tries too, since under a firm limit every slot may be held by a parent like it.
 */
export async function awaitQueuedChild(
  link: ExecutionLink,
  place: string,
  awaitedBy: AwaitedBy,
  parts: QueuedChildParts,
): Promise<ChildResult> {
  const {database, clock, queues, runJob} = parts
  const {parent} = awaitedBy
  await parent.effects.beforeWaiting()
  const isFree = (child: Queued & {status: Status}): boolean => child.status === 'new' && !queues.isHeld(child)
  for (let pauseMs = POLL_MS.least; ; pauseMs = Math.min(2 * pauseMs, POLL_MS.most)) {
    const child = await patiently(() => database.read(() => findQueued(link.executionId)))
    if (child?.status === 'waiting') return {status: 'waiting', link}
    if (!child || isFinal(child.status)) break
    const result = isFree(child) && (await runJob(child, awaitedBy))
    if (result) return result
    if (pauseMs === POLL_MS.most && child.status === 'new') await makeWay(child, parent.assignment, parts)
    await sleep(clock, pauseMs, parent.signal)
  }
  const result = await patiently(() => database.read(() => childResultAt(parent.execution.id, place)))
  if (result) return result
  throw new NodeOperationError(`The sub-workflow's execution ${link.executionId} has ended with no result`)
}

/** Undoes the two ways in which a parent can itself be what its child waits for. */
async function makeWay(child: Queued, parent: Assignment, {database, runJob}: QueuedChildParts): Promise<void> {
  const {executionId, workflowId} = child
  // It holds the place under the policy that the child would need.
  if (parent.version.workflowId === workflowId || parent.origin?.limitedAbove?.includes(workflowId)) {
    return void (await database.writePatiently(() => releaseOne(executionId)))
  }
  // It holds the slot that a run ahead of the child would need.
  const ahead = await patiently(() => database.read(() => firstReleased(workflowId)))
  if (ahead && ahead.executionId !== executionId) await runJob(ahead)
}
