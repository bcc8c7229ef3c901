import {change, type Query, row, rows} from '../sql.js'

export interface ApiKeyRow {
  readonly name: string
  readonly isReadOnly: 0 | 1
  readonly createdAt: number
}

const SELECT = 'SELECT name, is_read_only AS "isReadOnly", created_at AS "createdAt" FROM baton_api_key'

export function allApiKeys(): Query<ApiKeyRow[]> {
  return rows(`${SELECT} ORDER BY name`)
}

export function findApiKey(digest: string): Query<ApiKeyRow | undefined> {
  return row(`${SELECT} WHERE digest = ?`, digest)
}

/** Says whether the name was free. */
export function* addApiKey({name, isReadOnly, createdAt}: ApiKeyRow, digest: string): Query<boolean> {
  const sql = `INSERT INTO baton_api_key (name, digest, is_read_only, created_at) VALUES (?, ?, ?, ?)
               ON CONFLICT (name) DO NOTHING`
  return (yield* change(sql, name, digest, isReadOnly, createdAt)) > 0
}

export function* removeApiKey(name: string): Query<ApiKeyRow | undefined> {
  const removed = yield* row<ApiKeyRow>(`${SELECT} WHERE name = ?`, name)
  yield* change('DELETE FROM baton_api_key WHERE name = ?', name)
  return removed
}
