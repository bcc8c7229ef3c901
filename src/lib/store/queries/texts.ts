import {type Query, rows} from '../sql.js'

/** The size of each of these executions as it is stored, without reading it. */
export function storedSizes(ids: readonly string[]): Query<{id: string; bytes: number}[]> {
  return rows(
    `SELECT CAST(id AS TEXT) AS id, octet_length(state)
       + (SELECT coalesce(sum(octet_length(runs)), 0) FROM baton_segment WHERE execution_id = e.id) AS bytes
     FROM baton_execution AS e WHERE id IN (...?)`,
    ids.map(Number),
  )
}

/** The JSON texts that hold these executions' items and errors, in no order. */
export function storedTexts(ids: readonly string[]): Query<{id: string; text: string}[]> {
  const numbers = ids.map(Number)
  return rows(
    `SELECT CAST(id AS TEXT) AS id, coalesce(error || state, state) AS text FROM baton_execution WHERE id IN (...?)
     UNION ALL SELECT CAST(execution_id AS TEXT), runs FROM baton_segment WHERE execution_id IN (...?)`,
    numbers,
    numbers,
  )
}
