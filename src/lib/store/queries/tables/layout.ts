// How a data table's rows lie in the database.

import type {ColumnType} from '../../../engine/tables.js'
import type {Driver} from '../../drivers/driver.js'
import {composedChange, type Query} from '../../sql.js'
import type {StoredColumn, StoredTable} from './catalogue.js'

export type Dialect = Driver['dialect']

/** A column as statements name it. */
export interface Field {
  readonly name: string
  readonly type: ColumnType
  readonly sql: string
}

/** A date is epoch milliseconds, and a boolean is 0 or 1. */
export type StoredCell = string | number | null

/** An index holds only the start of a text, as PostgreSQL refuses long keys. */
const KEY_LENGTH = 200

/** Text sorts by code point on both. */
const TYPES: Record<Dialect, Record<ColumnType, string>> = {
  sqlite: {string: 'TEXT', number: 'NUMERIC', boolean: 'INTEGER', date: 'INTEGER'},
  postgres: {string: 'TEXT COLLATE "C"', number: 'DOUBLE PRECISION', boolean: 'INTEGER', date: 'BIGINT'},
}

const ID: Field = {name: 'id', type: 'number', sql: 'id'}
const TIMES: readonly Field[] = [
  {name: 'createdAt', type: 'date', sql: 'created_at'},
  {name: 'updatedAt', type: 'date', sql: 'updated_at'},
]

export function rowsOf({number}: StoredTable): string {
  return `baton_rows_${number}`
}

export function fieldOf({name, type, slot}: StoredColumn): Field {
  return {name, type, sql: `c${slot}`}
}

/** In the order in which a row shows them. */
export function fieldsOf({columns}: StoredTable): Field[] {
  return [...columns.map(fieldOf), ID, ...TIMES]
}

export function keyOf(text: string): string {
  return `substr(${text}, 1, ${KEY_LENGTH})`
}

export function* createRows(dialect: Dialect, table: StoredTable): Query<void> {
  const id = `id ${TYPES[dialect].date} PRIMARY KEY`
  yield* composedChange(`CREATE TABLE ${rowsOf(table)} (${id}, created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL)`)
  for (const field of TIMES) yield* createIndex(dialect, table, field)
}

export function* dropRows(table: StoredTable): Query<void> {
  yield* composedChange(`DROP TABLE ${rowsOf(table)}`)
}

export function* createField(dialect: Dialect, table: StoredTable, field: Field): Query<void> {
  yield* composedChange(`ALTER TABLE ${rowsOf(table)} ADD COLUMN ${field.sql} ${TYPES[dialect][field.type]}`)
  yield* createIndex(dialect, table, field)
}

export function* dropField(table: StoredTable, field: Field): Query<void> {
  yield* composedChange(`DROP INDEX ${rowsOf(table)}_${field.sql}`)
  yield* composedChange(`ALTER TABLE ${rowsOf(table)} DROP COLUMN ${field.sql}`)
}

/**
 * Every column has an index from its start, so that no lookup ever waits for one to be built. Equal values are in the
 * order of their ids, as SQLite keeps them by itself.
 */
function* createIndex(dialect: Dialect, table: StoredTable, {sql, type}: Field): Query<void> {
  const key = type === 'string' ? keyOf(sql) : sql
  const keys = dialect === 'postgres' ? `${key} NULLS FIRST, id` : key
  yield* composedChange(`CREATE INDEX ${rowsOf(table)}_${sql} ON ${rowsOf(table)} (${keys})`)
}
