import type {RunError} from '../../workflow/items.js'
import {NOT_SUCCESS} from '../execution-row.js'
import {change, type Query, row, rows} from '../sql.js'

const MAX_MESSAGE_LENGTH = 300

/** Where and why an execution ended badly. It is stored beside the run, so that a list need not decode any. */
export interface FailureSummary {
  readonly node: string | null
  readonly message: string
}

/**
 * What has become of a failure. One piece of work has at most one that is `unresolved`: its newest.
 *
 * - `resolved`: an attempt has succeeded.
 * - `awaited`: it is a sub-workflow's, and the parent has failed with it or has dealt with it.
 * - `retried`: a later attempt has failed too, and stands for both.
 * - `retrying`: a later attempt is under way.
 */
export const RESOLUTIONS = ['unresolved', 'resolved', 'awaited', 'retried', 'retrying'] as const
export type Resolution = (typeof RESOLUTIONS)[number]

// These are about the row `e`. Only a retry's `first_attempt` is read, as SQLite walks through the run to reach it.
const HAS_FAILED = `e.status IN ('error', 'crashed') AND ${NOT_SUCCESS}`
const LATER_ATTEMPTS = `baton_execution AS later
  WHERE later.first_attempt = CASE e.relation WHEN 'retry' THEN e.first_attempt ELSE e.id END
    AND later.id > e.id AND later.status <> 'canceled'`
const RESOLUTION = `CASE WHEN e.retry_success_id IS NOT NULL THEN 'resolved' WHEN e.relation = 'awaited' THEN 'awaited'
  ELSE coalesce((
    SELECT CASE WHEN later.status IN ('error', 'crashed') THEN 'retried' ELSE 'retrying' END
    FROM ${LATER_ATTEMPTS} ORDER BY later.id DESC LIMIT 1
  ), 'unresolved') END`
export const IS_UNRESOLVED = `${RESOLUTION} = 'unresolved'`

export function summaryOf({node, message, httpCode}: RunError, lastNode?: string): FailureSummary {
  const text = httpCode && !`${message}`.includes(httpCode) ? `${httpCode} ${message}` : `${message}`
  return {node: node?.name ?? lastNode ?? null, message: text.slice(0, MAX_MESSAGE_LENGTH)}
}

export function* saveFailure(id: string, {node, message}: FailureSummary): Query<void> {
  yield* change('INSERT INTO baton_failure (execution_id, node, message) VALUES (?, ?, ?)', id, node, message)
}

/** Every attempt is marked, since the one that succeeded may be pruned, or never saved. */
export function* resolveAttempts(firstAttempt: string, successId: string): Query<void> {
  yield* change(
    'UPDATE baton_execution SET retry_success_id = ? WHERE (id = ? OR first_attempt = ?) AND id <> ?',
    successId,
    firstAttempt,
    firstAttempt,
    successId,
  )
}

export interface FailureRow {
  readonly id: string
  readonly node: string | null
  /** Null for a sub-workflow that was canceled with its parent. */
  readonly message: string | null
  /** Null for one that was canceled. */
  readonly resolution: Resolution | null
}

export function failuresOf(ids: readonly string[]): Query<FailureRow[]> {
  return rows(
    `SELECT CAST(e.id AS TEXT) AS id, node, message, CASE WHEN ${HAS_FAILED} THEN ${RESOLUTION} END AS resolution
     FROM baton_execution AS e LEFT JOIN baton_failure ON execution_id = e.id WHERE e.id IN (...?)`,
    ids.map(Number),
  )
}

export function* countUnresolved(): Query<number> {
  const sql = `SELECT count(*) AS count FROM baton_execution AS e WHERE ${HAS_FAILED} AND ${IS_UNRESOLVED}`
  return (yield* row<{count: number}>(sql))?.count ?? 0
}

export interface FailureCount extends FailureSummary {
  readonly workflowId: string
  readonly count: number
}

/** Among the newest `limit` stored failures since then, how many have each error. */
export function countFailures(since: number, limit: number): Query<FailureCount[]> {
  return rows(
    `SELECT workflow_id AS "workflowId", node, message, count(*) AS count
     FROM (
       SELECT id, workflow_id FROM baton_execution AS e WHERE ${HAS_FAILED} AND stopped_at >= ?
       ORDER BY id + 0 DESC LIMIT ?
     ) AS failed JOIN baton_failure ON execution_id = id GROUP BY workflow_id, node, message`,
    since,
    limit,
  )
}
