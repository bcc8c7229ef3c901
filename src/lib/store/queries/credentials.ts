import {change, type Query, row, rows} from '../sql.js'
import {clear, type HistoryScope, remember} from './history.js'

const MAX_IMPORTED_TOKENS = 100

export interface CredentialRow {
  readonly id: string
  readonly name: string
  readonly type: string
  readonly createdAt: number
  readonly updatedAt: number
  /** The fields, encrypted. */
  readonly sealed: string
}

const SELECT =
  'SELECT id, name, type, created_at AS "createdAt", updated_at AS "updatedAt", sealed FROM baton_credential'

export function allCredentials(): Query<CredentialRow[]> {
  return rows(`${SELECT} ORDER BY id`)
}

export function findCredential(id: string): Query<CredentialRow | undefined> {
  return row(`${SELECT} WHERE id = ?`, id)
}

export function saveCredential({id, name, type, createdAt, updatedAt, sealed}: CredentialRow): Query<number> {
  return change(
    `INSERT INTO baton_credential (id, name, type, created_at, updated_at, sealed) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT (id) DO UPDATE
     SET name = excluded.name, type = excluded.type, updated_at = excluded.updated_at, sealed = excluded.sealed`,
    id,
    name,
    type,
    createdAt,
    updatedAt,
    sealed,
  )
}

export function* removeCredential(id: string): Query<number> {
  yield* clear(tokenHistory(id))
  return yield* change('DELETE FROM baton_credential WHERE id = ?', id)
}

/** The digests of the OAuth tokens that imports have brought for a credential. */
export function* importedTokens(id: string): Query<string[]> {
  const {workflowId, scope} = tokenHistory(id)
  const sql = 'SELECT digest FROM baton_seen WHERE workflow_id = ? AND scope = ?'
  return (yield* rows<{digest: string}>(sql, workflowId, scope)).map(({digest}) => digest)
}

export function noteImportedTokens(id: string, digest: string): Query<unknown> {
  return remember(tokenHistory(id), [digest], MAX_IMPORTED_TOKENS)
}

/** A history that belongs to no workflow. */
function tokenHistory(id: string): HistoryScope {
  return {workflowId: '', scope: `imported tokens of ${id}`}
}
