import {change, type Query, row, rows} from '../sql.js'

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
    ...[id, name, type, createdAt, updatedAt, sealed],
  )
}

export function removeCredential(id: string): Query<number> {
  return change('DELETE FROM baton_credential WHERE id = ?', id)
}
