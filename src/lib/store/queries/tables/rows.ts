import {composedChange, composedRows, type Fragment, type Query} from '../../sql.js'
import type {StoredTable} from './catalogue.js'
import {type Field, fieldsOf, rowsOf, type StoredCell} from './layout.js'

/** By each field's `sql`. */
export type StoredRow = Record<string, StoredCell>

export interface Selection {
  readonly where: Fragment
  readonly order?: {readonly field: Field; readonly isDescending: boolean}
  readonly offset?: number
  readonly limit?: number
}

const MAX_PARAMETERS = 2000

export function selectRows(table: StoredTable, {where, order, offset = 0, limit}: Selection): Query<StoredRow[]> {
  const direction = order?.isDescending ? 'DESC NULLS LAST' : 'ASC NULLS FIRST'
  const sorting =
    order?.field.sql === 'id'
      ? `id ${order.isDescending ? 'DESC' : 'ASC'}`
      : order
        ? `${order.field.sql} ${direction}, id`
        : 'id'
  return composedRows(
    `SELECT ${namesOf(fieldsOf(table))} FROM ${rowsOf(table)} WHERE ${where.sql} ORDER BY ${sorting} LIMIT ? OFFSET ?`,
    [...where.parameters, limit ?? Number.MAX_SAFE_INTEGER, offset],
  )
}

/** How many rows match, and how many bytes of text they have in these fields. */
export function* measureRows(
  table: StoredTable,
  where: Fragment,
  fields: readonly Field[],
): Query<{count: number; textBytes: number}> {
  const lengths = fields.flatMap(({type, sql}) => (type === 'string' ? `coalesce(octet_length(${sql}), 0)` : []))
  const sum = `CAST(coalesce(sum(${lengths.join(' + ') || 0}), 0) AS BIGINT)`
  const sql = `SELECT count(*) AS count, ${sum} AS "textBytes" FROM ${rowsOf(table)} WHERE ${where.sql}`
  const [measured] = yield* composedRows<{count: number; textBytes: number}>(sql, where.parameters)
  return measured ?? {count: 0, textBytes: 0}
}

export function* insertRows(table: StoredTable, added: readonly StoredRow[]): Query<void> {
  const fields = fieldsOf(table)
  const places = `(${fields.map(() => '?').join(', ')})`
  const most = Math.floor(MAX_PARAMETERS / fields.length)
  for (let from = 0; from < added.length; ) {
    // In powers of two, so that a table has only a few such statements to keep prepared.
    const count = 2 ** Math.floor(Math.log2(Math.min(most, added.length - from)))
    const batch = added.slice(from, from + count)
    yield* composedChange(
      `INSERT INTO ${rowsOf(table)} (${namesOf(fields)}) VALUES ${batch.map(() => places).join(', ')}`,
      batch.flatMap((row) => fields.map(({sql}) => row[sql] ?? null)),
    )
    from += count
  }
}

export function updateRows(table: StoredTable, where: Fragment, cells: StoredRow): Query<number> {
  const assignments = Object.keys(cells).map((sql) => `${sql} = ?`)
  return composedChange(`UPDATE ${rowsOf(table)} SET ${assignments.join(', ')} WHERE ${where.sql}`, [
    ...Object.values(cells),
    ...where.parameters,
  ])
}

export function removeRows(table: StoredTable, where?: Fragment): Query<number> {
  return composedChange(`DELETE FROM ${rowsOf(table)}${where ? ` WHERE ${where.sql}` : ''}`, where?.parameters)
}

function namesOf(fields: readonly Field[]): string {
  return fields.map(({sql}) => sql).join(', ')
}
