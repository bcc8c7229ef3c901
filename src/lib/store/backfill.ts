import type {RunExecutionData} from '../engine/run-object.js'
import type {RunError} from '../workflow/items.js'
import {isFinal, type Status} from './execution-row.js'
import {saveCustomData} from './queries/custom-data.js'
import {saveFailure, summaryOf} from './queries/failures.js'
import {insertTally, mergedSpan} from './queries/tallies.js'
import {RunEncoder} from './run-codec.js'
import {parseOrUndefined, type Query, row, rows} from './sql.js'
import {Tally} from './tally.js'

const BATCH = 1000

interface Earlier {
  readonly id: number
  readonly workflowId: string
  readonly status: Status
  readonly startedAt: number | null
  readonly stoppedAt: number | null
  readonly error: string | null
  readonly mayHaveCustomData: 0 | 1
}

/** By workflow and span. They are written already merged, as a row for each minute would be nearly one for each run. */
type Tallies = Map<string, {workflowId: string; level: number; startsAt: number; tally: Tally}>

/** Gives the executions of a database from before schema 4 what they are now found and counted by. */
export function* backfillExecutions(): Query<void> {
  const newest = yield* row<{at: number}>('SELECT created_at AS at FROM baton_execution ORDER BY id DESC LIMIT 1')
  if (!newest) return
  const tallies: Tallies = new Map()
  for (let after: number | undefined = 0; after !== undefined; ) {
    const batch: Earlier[] = yield* rows<Earlier>(
      `SELECT id, workflow_id AS "workflowId", status, started_at AS "startedAt", stopped_at AS "stoppedAt", error,
         CASE WHEN state LIKE '%"metadata":{"%' THEN 1 ELSE 0 END AS "mayHaveCustomData"
       FROM baton_execution WHERE id > ? ORDER BY id LIMIT ?`,
      after,
      BATCH,
    )
    for (const execution of batch) {
      if (execution.status !== 'success' || execution.mayHaveCustomData) yield* copyFromRun(execution)
      count(execution, tallies, newest.at)
    }
    after = batch.at(-1)?.id
  }
  for (const {workflowId, startsAt, tally, level} of tallies.values())
    yield* insertTally(workflowId, startsAt, tally, level)
}

function count({workflowId, status, startedAt, stoppedAt: at}: Earlier, tallies: Tallies, now: number): void {
  if (!isFinal(status) || at === null) return
  const span = mergedSpan(at, now)
  if (!span) return
  const key = `${span.level} ${span.startsAt} ${workflowId}`
  const tally = tallies.get(key)?.tally ?? new Tally()
  const isTimed = startedAt !== null && (status === 'success' || status === 'error')
  tally.add({workflowId, status, at, durationMs: isTimed ? at - startedAt : undefined})
  tallies.set(key, {workflowId, ...span, tally})
}

function* copyFromRun({id, status, error}: Earlier): Query<void> {
  const stored = yield* row<{state: string}>('SELECT state FROM baton_execution WHERE id = ?', id)
  const run = outlineIfReadable(stored?.state ?? '')
  if (run) yield* saveCustomData(`${id}`, run.resultData.metadata)
  const cause = parseOrUndefined<RunError>(error) ?? run?.resultData.error
  if (!cause || !isFinal(status) || status === 'success') return
  const node = status === 'error' ? run?.resultData.lastNodeExecuted : run?.executionData.nodeExecutionStack[0]?.node
  yield* saveFailure(`${id}`, summaryOf(cause, node))
}

/** One damaged run must not keep the database from opening. */
function outlineIfReadable(state: string): RunExecutionData | undefined {
  try {
    return RunEncoder.outline(state)
  } catch {
    return undefined
  }
}
