import {change, type Query, rows} from '../sql.js'
import {allCredentials, type CredentialRow, saveCredential} from './credentials.js'

/** A result may be megabytes long. */
const PAGE = 20

export interface SealedResult {
  readonly executionId: number
  readonly place: string
  readonly result: string
}

/** Gives how many there are. */
export function* resealCredentials(reseal: (row: CredentialRow) => string): Query<number> {
  const all = yield* allCredentials()
  for (const row of all) yield* saveCredential({...row, sealed: reseal(row)})
  return all.length
}

/** The results of calls, as a child's is not sealed. Gives how many there are. */
export function* resealResults(reseal: (row: SealedResult) => string): Query<number> {
  for (let count = 0, last: SealedResult | undefined; ; ) {
    const page: SealedResult[] = yield* rows<SealedResult>(
      `SELECT execution_id AS "executionId", place, result FROM baton_effect
       WHERE (execution_id, place) > (?, ?) AND kind IN ('repeatable', 'unrepeatable') AND result IS NOT NULL
       ORDER BY execution_id, place LIMIT ${PAGE}`,
      last?.executionId ?? 0,
      last?.place ?? '',
    )
    for (const row of page) {
      const sql = 'UPDATE baton_effect SET result = ? WHERE execution_id = ? AND place = ?'
      yield* change(sql, reseal(row), row.executionId, row.place)
    }
    count += page.length
    last = page.at(-1)
    if (!last) return count
  }
}
