import type {NewColumn} from '../../../engine/tables.js'
import type {StoredColumn, StoredTable} from '../../../store/queries/tables/catalogue.js'
import {EVERY_ROW} from '../../../store/queries/tables/conditions.js'
import {createField, dropField, fieldOf} from '../../../store/queries/tables/layout.js'
import {measureRows} from '../../../store/queries/tables/rows.js'
import type {Query} from '../../../store/sql.js'
import {found} from '../../../support/errors.js'
import {newId} from '../../../support/ids.js'
import {invalid} from './cells.js'
import {assertColumnName} from './names.js'
import {CELL_BYTES, save, type TableWork} from './table-work.js'

/** Any row of this many cells fits in one of PostgreSQL's pages. */
const MAX_COLUMNS = 300

export interface ColumnChange {
  readonly name?: string
  readonly index?: number
}

export function* addColumn(work: TableWork, {name, type, index}: NewColumn & ColumnChange): Query<StoredTable> {
  const {table, dialect, now} = work
  assertColumnName(name, table.columns, 'conflict')
  if (table.columns.length >= MAX_COLUMNS) throw invalid(`A data table may have up to ${MAX_COLUMNS} columns.`)
  const column = {id: newId(), name, type, slot: table.lastSlot + 1, createdAt: now, updatedAt: now}
  const saved = yield* save(work, {
    columns: table.columns.toSpliced(index ?? table.columns.length, 0, column),
    lastSlot: column.slot,
    bytes: table.bytes + CELL_BYTES * table.rowCount,
  })
  yield* createField(dialect, table, fieldOf(column))
  return saved
}

export function changeColumn(work: TableWork, id: string, {name, index}: ColumnChange): Query<StoredTable> {
  const {columns} = work.table
  const column = columnWithId(work.table, id)
  const others = columns.filter((each) => each !== column)
  if (name !== undefined) assertColumnName(name, others, 'conflict')
  if (index !== undefined && index > others.length)
    throw invalid(`The table's last column has the index ${others.length}.`)
  const changed = {...column, name: name ?? column.name, updatedAt: work.now}
  return save(work, {columns: others.toSpliced(index ?? columns.indexOf(column), 0, changed)})
}

export function* deleteColumn(work: TableWork, id: string): Query<void> {
  const {table} = work
  const column = columnWithId(table, id)
  const {count, textBytes} = yield* measureRows(table, EVERY_ROW, [fieldOf(column)])
  yield* dropField(table, fieldOf(column))
  const columns = table.columns.filter((each) => each !== column)
  yield* save(work, {columns, bytes: table.bytes - CELL_BYTES * count - textBytes})
}

function columnWithId({columns}: StoredTable, id: string): StoredColumn {
  return found(
    columns.find((each) => each.id === id),
    'column',
    id,
  )
}
