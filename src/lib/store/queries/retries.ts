import {BatonError} from '../../support/errors.js'
import {IS_LIVE} from '../execution-row.js'
import {type Query, row} from '../sql.js'
import {type Admitted, admit, type NewExecution} from './admission.js'

const FIRST_ATTEMPT = `
  WITH RECURSIVE earlier (id, parent_id, relation) AS (
    SELECT id, parent_id, relation FROM baton_execution WHERE id = ?
    UNION ALL
    SELECT e.id, e.parent_id, e.relation FROM baton_execution AS e
    JOIN earlier ON e.id = earlier.parent_id AND earlier.relation = 'retry'
  )
  SELECT min(CASE relation WHEN 'retry' THEN parent_id ELSE id END) AS id FROM earlier`

/** A success shows in its own row and in that of the attempt which it continued, and either may be gone. */
const RIVAL = `
  WITH RECURSIVE attempts (id) AS (
    SELECT CAST(? AS BIGINT)
    UNION ALL
    SELECT e.id FROM baton_execution AS e JOIN attempts ON e.parent_id = attempts.id AND e.relation = 'retry'
  )
  SELECT id, CASE status WHEN 'success' THEN id ELSE retry_success_id END AS "successId" FROM baton_execution
  WHERE id IN (SELECT id FROM attempts) AND (status = 'success' OR retry_success_id IS NOT NULL OR ${IS_LIVE})`

/**
 * Admits a retry of the execution `id`, and gives the new id. It refuses if any attempt at the same work has succeeded
 * or is under way. Run it in a transaction of its own.
 */
export function* admitRetry(id: string, retry: NewExecution): Query<string> {
  const first = (yield* row<{id: number | null}>(FIRST_ATTEMPT, id))?.id ?? Number(id)
  // The first attempt may have been pruned, so retries take turns at the one row that is always there.
  yield* row('SELECT 1 FROM baton_schema FOR UPDATE')
  const rival = yield* row<{id: number; successId: number | null}>(RIVAL, first)
  if (rival) {
    const news = rival.successId
      ? `was continued to success as ${rival.successId}`
      : `is being continued as ${rival.id}`
    throw new BatonError('conflict', 'already-retried', `Execution ${id} ${news}.`)
  }
  return ((yield* admit(retry)) as Admitted).id
}
