import {IS_LIVE, NOT_SUCCESS} from '../execution-row.js'
import {change, type Query, row, rows} from '../sql.js'
import {releaseUses} from './files.js'

/** A caller may still be about to download the file of an execution that was not saved. */
const FILE_GRACE_MS = 60_000
/** However seldom a workflow changes, there is something to roll back to. */
const KEPT_PUBLICATIONS = 20

export type Outcome = 'successes' | 'failures'

const OF: Record<Outcome, string> = {
  successes: `status = 'success'`,
  failures: `status IN ('error', 'canceled', 'crashed') AND ${NOT_SUCCESS}`,
}

export function* removeExecutions(ids: readonly number[], now: number): Query<void> {
  yield* removeRuns(ids, now)
  for (const table of ['baton_failure', 'baton_custom_data']) {
    yield* change(`DELETE FROM ${table} WHERE execution_id IN (...?)`, ids)
  }
}

/** All there is to remove of executions that have neither a saved failure nor custom data. */
export function* removeRuns(ids: readonly number[], now: number): Query<void> {
  yield* change('DELETE FROM baton_execution WHERE id IN (...?)', ids)
  for (const table of ['baton_segment', 'baton_effect', 'baton_loss']) {
    yield* change(`DELETE FROM ${table} WHERE execution_id IN (...?)`, ids)
  }
  yield* releaseUses(ids, now + FILE_GRACE_MS)
}

/** The id of the newest execution of this outcome that is not among the newest `keep`. */
export function* newestSurplus(outcome: Outcome, keep: number): Query<number | undefined> {
  const sql = `SELECT id FROM baton_execution WHERE ${OF[outcome]} ORDER BY id DESC LIMIT 1 OFFSET ?`
  return (yield* row<{id: number}>(sql, keep))?.id
}

export interface Ended {
  readonly id: number
  readonly createdAt: number
  readonly stoppedAt: number
}

/** Oldest first, from the id after `after`. */
export function oldest(outcome: Outcome, after: number, limit: number): Query<Ended[]> {
  return rows(
    `SELECT id, created_at AS "createdAt", stopped_at AS "stoppedAt" FROM baton_execution
     WHERE ${OF[outcome]} AND id > ? ORDER BY id LIMIT ?`,
    after,
    limit,
  )
}

export function* endedOfWorkflow(workflowId: string, limit: number): Query<number[]> {
  const sql = `SELECT id FROM baton_execution WHERE workflow_id = ? AND NOT ${IS_LIVE} LIMIT ?`
  return (yield* rows<{id: number}>(sql, workflowId, limit)).map(({id}) => id)
}

export function removeExpiredKeys(now: number, limit: number): Query<number> {
  return change(
    'DELETE FROM baton_key WHERE (workflow_id, key) IN (SELECT workflow_id, key FROM baton_key WHERE expires_at < ? LIMIT ?)',
    now,
    limit,
  )
}

/** Old versions that are neither a draft, nor published now or lately, nor the one that any stored execution ran. */
export function* unusedVersions(createdBefore: number, limit: number): Query<string[]> {
  const unused = yield* rows<{id: string}>(
    `SELECT id FROM baton_version AS v WHERE created_at < ? AND ${IS_UNUSED} LIMIT ?`,
    createdBefore,
    limit,
  )
  return unused.map(({id}) => id)
}

/** Checks again, since one may have been published after it was found. */
export function* removeVersions(ids: readonly string[]): Query<number> {
  const count = yield* change(`DELETE FROM baton_version AS v WHERE id IN (...?) AND ${IS_UNUSED}`, ids)
  yield* change(
    `DELETE FROM baton_publication AS p
     WHERE version_id IN (...?) AND NOT EXISTS (SELECT 1 FROM baton_version WHERE id = p.version_id)`,
    ids,
  )
  return count
}

const IS_UNUSED = `
  NOT EXISTS (SELECT 1 FROM baton_workflow WHERE id = v.workflow_id AND v.id IN (version_id, active_version_id))
  AND NOT EXISTS (
    SELECT 1 FROM baton_publication WHERE version_id = v.id
      AND number > (SELECT max(number) FROM baton_publication WHERE workflow_id = v.workflow_id) - ${KEPT_PUBLICATIONS}
  )
  AND NOT EXISTS (SELECT 1 FROM baton_execution WHERE workflow_id = v.workflow_id AND version_id = v.id)`
