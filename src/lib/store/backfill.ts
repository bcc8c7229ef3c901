import type {RunExecutionData} from '../engine/run-object.js'
import type {RunError} from '../workflow/items.js'
import {isFinal, type Status} from './execution-row.js'
import {saveCustomData} from './queries/custom-data.js'
import {saveFailure, summaryOf} from './queries/failures.js'
import {RunEncoder} from './run-codec.js'
import {parseOrUndefined, type Query, row, rows} from './sql.js'
import {TallySheet} from './tally-sheet.js'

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

/** Gives the executions of a database from before schema 4 what they are now found and counted by. */
export function* backfillExecutions(): Query<void> {
  for (let after: number | undefined = 0; after !== undefined; ) {
    const batch: Earlier[] = yield* rows<Earlier>(
      `SELECT id, workflow_id AS "workflowId", status, started_at AS "startedAt", stopped_at AS "stoppedAt", error,
         CASE WHEN state LIKE '%"metadata":{"%' THEN 1 ELSE 0 END AS "mayHaveCustomData"
       FROM baton_execution WHERE id > ? ORDER BY id LIMIT ?`,
      after,
      BATCH,
    )
    const sheet = new TallySheet(new Map())
    for (const execution of batch) {
      const {workflowId, status, startedAt, stoppedAt: at} = execution
      if (status !== 'success' || execution.mayHaveCustomData) yield* copyFromRun(execution)
      if (!isFinal(status) || at === null) continue
      const isTimed = startedAt !== null && (status === 'success' || status === 'error')
      sheet.add({workflowId, status, at, durationMs: isTimed ? at - startedAt : undefined})
    }
    yield* sheet.save()
    after = batch.at(-1)?.id
  }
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
