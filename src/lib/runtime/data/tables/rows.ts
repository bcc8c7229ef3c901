import type {Row, RowChange, RowSearch, RowUpdate, Values} from '../../../engine/tables.js'
import {type Field, fieldOf, fieldsOf} from '../../../store/queries/tables/layout.js'
import {
  insertRows,
  measureRows,
  removeRows,
  type StoredRow,
  selectRows,
  updateRows,
} from '../../../store/queries/tables/rows.js'
import type {Query} from '../../../store/sql.js'
import {fromStored, invalid, toStored} from './cells.js'
import {fieldNamed, selectionOf, whereOf} from './filters.js'
import {CELL_BYTES, save, type TableWork} from './table-work.js'

export function* find(work: TableWork, search: RowSearch): Query<Row[]> {
  return shown(fieldsOf(work.table), yield* selectRows(work.table, selectionOf(work, search)))
}

/** Ids come from the table's own counter, so one that was deleted never returns. */
export function* insert(work: TableWork, given: readonly Values[]): Query<Row[]> {
  const {table, now} = work
  const [fields, own] = [fieldsOf(table), table.columns.map(fieldOf)]
  const added = given.map((values, index) =>
    Object.assign(cellsOf(work, own, values), {id: table.lastRowId + index + 1, created_at: now, updated_at: now}),
  )
  yield* save(work, {
    lastRowId: table.lastRowId + added.length,
    rowCount: table.rowCount + added.length,
    bytes: added.reduce((sum, row) => sum + CELL_BYTES * fields.length + textBytesOf(row), table.bytes),
  })
  yield* insertRows(table, added)
  return shown(fields, added)
}

/** Gives `undefined` if no row matches. */
export function* update(work: TableWork, {filter, data, dryRun, returnData}: RowUpdate): Query<Row[] | undefined> {
  const {table, now} = work
  const [fields, where] = [fieldsOf(table), whereOf(work, filter)]
  if (Object.keys(data).length === 0) throw invalid('There are no values to store.')
  const cells = {...cellsOf(work, table.columns.map(fieldOf), data), updated_at: now}
  const replaced = yield* measureRows(
    table,
    where,
    fields.filter(({sql}) => sql in cells),
  )
  if (replaced.count === 0) return undefined
  const before = dryRun || returnData ? yield* selectRows(table, {where}) : []
  const after = shown(
    fields,
    before.map((row) => ({...row, ...cells})),
  )
  if (dryRun) return shown(fields, before).flatMap((row, index) => preview(row, after[index] as Row))
  yield* save(work, {bytes: table.bytes - replaced.textBytes + replaced.count * textBytesOf(cells)})
  yield* updateRows(table, where, cells)
  return after
}

export function* upsert(work: TableWork, change: RowUpdate): Query<Row[]> {
  const updated = yield* update(work, change)
  if (updated) return updated
  if (!change.dryRun) return yield* insert(work, [change.data])
  const {table, now} = work
  const cells = {...cellsOf(work, table.columns.map(fieldOf), change.data), id: 0, created_at: now, updated_at: now}
  const fields = fieldsOf(table).filter(({sql}) => sql in cells)
  return preview(...(shown(fields, [{}, cells]) as [Row, Row]))
}

export function* remove(work: TableWork, {filter, dryRun, returnData}: RowChange): Query<Row[]> {
  const {table} = work
  const [fields, where] = [fieldsOf(table), whereOf(work, filter)]
  const removed = dryRun || returnData ? shown(fields, yield* selectRows(table, {where})) : []
  if (dryRun) return removed.flatMap((row) => preview(row, shown(fields, [{}])[0] as Row))
  const {count, textBytes} = yield* measureRows(table, where, fields)
  if (count === 0) return []
  yield* removeRows(table, where)
  const bytes = table.bytes - CELL_BYTES * fields.length * count - textBytes
  yield* save(work, {rowCount: table.rowCount - count, bytes})
  return removed
}

export function* clear(work: TableWork): Query<number> {
  yield* removeRows(work.table)
  yield* save(work, {rowCount: 0, bytes: 0})
  return work.table.rowCount
}

function cellsOf({table, dialect}: TableWork, fields: readonly Field[], values: Values): StoredRow {
  const cells: StoredRow = {}
  for (const [name, value] of Object.entries(values)) {
    const field = fieldNamed(table, fields, name)
    cells[field.sql] = toStored(dialect, field, value)
  }
  return cells
}

function textBytesOf(row: StoredRow): number {
  return Object.values(row).reduce<number>(
    (sum, cell) => sum + (typeof cell === 'string' ? Buffer.byteLength(cell) : 0),
    0,
  )
}

function shown(fields: readonly Field[], stored: readonly StoredRow[]): Row[] {
  return stored.map((cells) => {
    const row: Row = {}
    for (const field of fields) row[field.name] = fromStored(field, cells[field.sql])
    return row
  })
}

function preview(before: Row, after: Row): Row[] {
  return [
    {...before, dryRunState: 'before'},
    {...after, dryRunState: 'after'},
  ]
}
