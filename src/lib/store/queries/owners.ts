import {EXECUTION_COLUMNS, type ExecutionRow, NOT_SUCCESS, type Recoverable} from '../execution-row.js'
import {change, type Query, rows} from '../sql.js'

/** A heartbeat is a counter, not a time, so that hosts need not agree on the clock. */
export function beat(ownerId: string): Query<number> {
  return change(
    'INSERT INTO baton_owner (id, beats) VALUES (?, 0) ON CONFLICT (id) DO UPDATE SET beats = baton_owner.beats + 1',
    ownerId,
  )
}

export function forget(ownerId: string): Query<number> {
  return change('DELETE FROM baton_owner WHERE id = ?', ownerId)
}

/** Every owner that has a heartbeat or a running row. One that has lost its heartbeat row has no `beats`. */
export function heartbeats(): Query<{id: string; beats: number | null}[]> {
  return rows(
    `SELECT id, beats FROM baton_owner UNION ALL
     SELECT DISTINCT owner, CAST(NULL AS BIGINT) FROM baton_execution
     WHERE status = 'running' AND ${NOT_SUCCESS} AND owner NOT IN (SELECT id FROM baton_owner)`,
  )
}

export interface RunningRow extends ExecutionRow {
  readonly recovery: Recoverable | null
  readonly losses: number
}

/** Newest first, which puts children before their parents. */
export function runningRows(ownerId: string): Query<RunningRow[]> {
  return rows(
    `SELECT ${EXECUTION_COLUMNS}, recovery, losses FROM baton_execution
     WHERE status = 'running' AND ${NOT_SUCCESS} AND owner = ? ORDER BY baton_execution.id DESC`,
    ownerId,
  )
}

export function claimsOf(ownerId: string): Query<{id: string; epoch: number}[]> {
  return rows(
    `SELECT CAST(id AS TEXT) AS id, epoch FROM baton_execution WHERE status = 'running' AND ${NOT_SUCCESS} AND owner = ?`,
    ownerId,
  )
}
