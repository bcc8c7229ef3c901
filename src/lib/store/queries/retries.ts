import {BatonError} from '../../support/errors.js'
import {IS_LIVE, NOT_SUCCESS, type Status} from '../execution-row.js'
import {change, type Query, row} from '../sql.js'
import {type Admitted, admit, type NewExecution} from './admission.js'
import type {Continuation} from './effects.js'
import {isExecutionId} from './executions.js'

/** A batch of retries is admitted within this time of its operator's being seen. */
const BATCH_MS = 60_000

// An execution, its retries and theirs are attempts at one piece of work. Each but the first names the first.

export interface Attempt {
  readonly id: string
  readonly status: Status
  readonly versionId: string
  readonly firstAttempt: string
}

/** The first attempt may have been pruned, and is still found by its id. */
export function* newestAttempt(id: string): Query<Attempt | undefined> {
  if (!isExecutionId(id)) return undefined
  const sql = 'SELECT CAST(first_attempt AS TEXT) AS id FROM baton_execution WHERE id = ?'
  const firstAttempt = (yield* row<{id: string | null}>(sql, id))?.id ?? id
  const newest = yield* row<Omit<Attempt, 'firstAttempt'>>(
    `SELECT CAST(id AS TEXT) AS id, status, version_id AS "versionId" FROM baton_execution
     WHERE id = ? OR first_attempt = ? ORDER BY baton_execution.id DESC LIMIT 1`,
    firstAttempt,
    firstAttempt,
  )
  return newest && {...newest, firstAttempt}
}

/** Refuses if any attempt has succeeded or is under way. A success also shows in the row that it continued. */
export function* assertRetryable(id: string, firstAttempt: string): Query<void> {
  const rival = yield* row<{id: number; successId: number | null}>(
    `SELECT id, CASE status WHEN 'success' THEN id ELSE retry_success_id END AS "successId" FROM baton_execution
     WHERE (id = ? OR first_attempt = ?) AND (status = 'success' OR retry_success_id IS NOT NULL OR ${IS_LIVE})`,
    firstAttempt,
    firstAttempt,
  )
  if (!rival) return
  const news = rival.successId ? `was continued to success as ${rival.successId}` : `is being continued as ${rival.id}`
  throw new BatonError('conflict', 'already-retried', `Execution ${id} ${news}.`)
}

/** Admits a retry of the execution `id`, and gives the new id. Run it in a transaction of its own. */
export function* admitRetry(id: string, retry: NewExecution & {readonly continues: Continuation}): Query<string> {
  // The first attempt may have been pruned, so retries take turns at the one row that is always there.
  yield* row('SELECT 1 FROM baton_schema FOR UPDATE')
  yield* assertRetryable(id, retry.continues.firstAttempt)
  // Another retry may have come and failed since this one read its checkpoint.
  const newest = yield* newestAttempt(retry.continues.firstAttempt)
  if (newest && newest.id !== retry.continues.lastAttempt) throw retriedBefore(id, newest.id)
  return ((yield* admit(retry)) as Admitted).id
}

export function retriedBefore(id: string, retryId: string): BatonError {
  return new BatonError('conflict', 'already-retried', `Execution ${id} has been retried as ${retryId}.`)
}

/**
 * Operators whose retrying overlaps share one spell of it. This notes that one who set out at `startedAt` is still at
 * work, and gives when the spell began.
 */
export function* joinRetrying(startedAt: number, now: number): Query<number> {
  const spell = yield* row<{since: number; seenAt: number}>(
    'SELECT retrying_since AS since, retrying_at AS "seenAt" FROM baton_state FOR UPDATE',
  )
  const overlaps = spell && (spell.seenAt >= startedAt || (yield* hasRetryRunning(spell, startedAt)))
  const since = overlaps ? Math.min(spell.since, startedAt) : startedAt
  yield* change('UPDATE baton_state SET retrying_since = ?, retrying_at = ?', since, now)
  return since
}

/** Whether a retry of this spell was queued or running at `time`. Its operator is silent while waiting for it. */
function* hasRetryRunning({since, seenAt}: {since: number; seenAt: number}, time: number): Query<boolean> {
  const sql = `SELECT 1 FROM baton_execution
    WHERE status IN ('new', 'running', 'error', 'crashed') AND ${NOT_SUCCESS} AND relation = 'retry'
      AND created_at BETWEEN ? AND ? AND (status IN ('new', 'running') OR stopped_at >= ?) LIMIT 1`
  return (yield* row(sql, since, seenAt + BATCH_MS, time)) !== undefined
}
