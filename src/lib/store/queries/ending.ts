import type {RunError} from '../../workflow/items.js'
import {type Queued, STATUS, type Status} from '../execution-row.js'
import type {Save} from '../run-codec.js'
import {change, type Query, stringifyOrNull} from '../sql.js'
import type {EndedRun} from '../tally.js'
import type {TallySheet} from '../tally-sheet.js'
import {admit, type NewExecution, queuedAs} from './admission.js'
import {type Canceled, cancelDescendants, wakeIfChildrenEnded} from './children.js'
import {saveChildResult} from './effects.js'
import {type FailureSummary, resolveAttempts, saveFailure} from './failures.js'
import {type SideChanges, saveRest, saveSideChanges} from './progress.js'
import {removeExecutions, removeRuns} from './pruning.js'

export interface Ending extends SideChanges, EndedRun {
  readonly id: string
  readonly from: Status
  readonly epoch: number
  /** Left out by anyone but the owner: the last checkpoint stands, and `error` says what happened. */
  readonly save?: Save
  readonly error?: RunError
  /** The save settings say not to keep it. */
  readonly discard: boolean
  readonly errorRun?: NewExecution
  /** For an awaited child whose parent cannot simply be handed the result: its `childResultText`. */
  readonly toParent?: {readonly id: string; readonly place: string; readonly result: string; readonly wake: boolean}
  readonly mayHaveChildren: boolean
  /** Set on a later attempt at an earlier execution's work. */
  readonly firstAttempt?: string
  readonly failure?: FailureSummary
}

/** Who has to be told once an ending is committed. */
export interface FollowUps {
  /** The error run and the woken parent, which now need jobs. */
  readonly queued: Queued[]
  readonly canceled: readonly Canceled[]
}

const PARENT_ENDED: RunError = {name: 'ExecutionCancelledError', message: 'The execution that awaited it has ended.'}

/** All that follows from an execution's end, in one transaction. Gives nothing when the row has moved on. */
export function* end(ending: Ending, sheet: TallySheet): Query<FollowUps | undefined> {
  const {id, at, save, errorRun, toParent} = ending
  // A wake's payload that no save has taken in yet stays, for a retry.
  const hasEnded = yield* change(
    `UPDATE baton_execution SET status = ?, stopped_at = ?, wait_for = NULL, wait_till = NULL, caller = NULL, error = ?,
       wake = CASE CAST(? AS INTEGER) WHEN 0 THEN wake END, state = coalesce(?, state)
     WHERE id = ? AND ${STATUS} = ? AND epoch = ?`,
    ending.status,
    at,
    stringifyOrNull(ending.error),
    save ? 1 : 0,
    save?.state ?? null,
    id,
    ending.from,
    ending.epoch,
  )
  if (!hasEnded) return undefined
  sheet.add(ending)
  const queued: Queued[] = []
  if (save?.fileIds.length || (save?.customData && !ending.discard)) yield* saveRest(id, save)
  yield* saveSideChanges(id, ending)
  if (ending.failure && !ending.discard) yield* saveFailure(id, ending.failure)
  if (ending.firstAttempt && ending.status === 'success') yield* resolveAttempts(ending.firstAttempt, id)
  const admitted = errorRun && (yield* admit(errorRun))
  if (admitted && !errorRun.hasFailed) queued.push(queuedAs(admitted.id, errorRun))
  if (toParent) {
    yield* saveChildResult(toParent.id, toParent.place, toParent.result)
    const woken = toParent.wake && (yield* wakeIfChildrenEnded(toParent.id))
    if (woken) queued.push(woken)
  }
  const canceled = ending.mayHaveChildren ? yield* cancelDescendants(id, at, PARENT_ENDED) : []
  for (const {workflowId} of canceled) sheet.add({workflowId, status: 'canceled', at})
  if (ending.discard) yield* (save && !save.customData ? removeRuns : removeExecutions)([Number(id)], at)
  return {queued, canceled}
}
