// A data table is a row of `baton_table`, and a table of the database for its rows. That table and its columns are named
// by numbers, so nothing that a user has named is ever part of a statement.

import type {ColumnType} from '../../../engine/tables.js'
import {change, type Query, row, rows} from '../../sql.js'

export interface StoredColumn {
  readonly id: string
  readonly name: string
  readonly type: ColumnType
  /** Names it in the database. No slot of a table is used twice. */
  readonly slot: number
  readonly createdAt: number
  readonly updatedAt: number
}

export interface StoredTable {
  readonly number: number
  readonly id: string
  readonly name: string
  readonly columns: readonly StoredColumn[]
  readonly lastSlot: number
  readonly lastRowId: number
  readonly rowCount: number
  readonly bytes: number
  readonly createdAt: number
  readonly updatedAt: number
}

type Selected = Omit<StoredTable, 'columns'> & {readonly columns: string}

const COLUMNS = `number, id, name, columns, last_slot AS "lastSlot", last_row_id AS "lastRowId", row_count AS "rowCount",
  bytes, created_at AS "createdAt", updated_at AS "updatedAt"`

export function foldName(name: string): string {
  return name.normalize().trim().toLowerCase()
}

function* select(rest: string, ...parameters: string[]): Query<StoredTable[]> {
  const found = yield* rows<Selected>(`SELECT ${COLUMNS} FROM baton_table ${rest}`, ...parameters)
  return found.map((each) => ({...each, columns: JSON.parse(each.columns)}))
}

export function allTables(): Query<StoredTable[]> {
  return select('ORDER BY number')
}

/** With `locks`, other writers of the table wait until this transaction ends. */
export function* tableWithId(id: string, locks: boolean): Query<StoredTable | undefined> {
  return (yield* select(`WHERE id = ?${locks ? ' FOR UPDATE' : ''}`, id))[0]
}

/** In any case. */
export function tablesNamed(name: string, locks: boolean): Query<StoredTable[]> {
  return select(`WHERE folded_name = ? ORDER BY number${locks ? ' FOR UPDATE' : ''}`, foldName(name))
}

/** Keeps out other transactions that give a table a name, on PostgreSQL. SQLite's writers take turns anyway. */
export function* lockNames(): Query<void> {
  yield* row(`SELECT pg_advisory_xact_lock(hashtext('baton_table'))`)
}

export function* addTable(id: string, name: string, now: number): Query<StoredTable> {
  const sql = `INSERT INTO baton_table (id, name, folded_name, columns, created_at, updated_at) VALUES (?, ?, ?, '[]', ?, ?)`
  yield* change(sql, id, name, foldName(name), now, now)
  return (yield* tableWithId(id, false)) as StoredTable
}

/** The table must be locked. */
export function* saveTable(table: StoredTable): Query<void> {
  yield* change(
    `UPDATE baton_table SET name = ?, folded_name = ?, columns = ?, last_slot = ?, last_row_id = ?, row_count = ?, bytes = ?,
     updated_at = ? WHERE id = ?`,
    table.name,
    foldName(table.name),
    JSON.stringify(table.columns),
    table.lastSlot,
    table.lastRowId,
    table.rowCount,
    table.bytes,
    table.updatedAt,
    table.id,
  )
}

export function removeTable({id}: StoredTable): Query<number> {
  return change('DELETE FROM baton_table WHERE id = ?', id)
}

export function* totalBytes(): Query<number> {
  return (yield* row<{bytes: number | null}>('SELECT CAST(sum(bytes) AS BIGINT) AS bytes FROM baton_table'))?.bytes ?? 0
}
