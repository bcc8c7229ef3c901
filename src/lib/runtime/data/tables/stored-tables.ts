import type {TableSettings} from '../../../config/settings.js'
import type {
  Column,
  NewColumn,
  Row,
  RowChange,
  RowSearch,
  RowUpdate,
  Table,
  TableReference,
  TableSearch,
  Tables,
  Values,
} from '../../../engine/tables.js'
import type {Database} from '../../../store/database.js'
import {
  addTable,
  allTables,
  foldName,
  lockNames,
  removeTable,
  type StoredTable,
  tablesNamed,
} from '../../../store/queries/tables/catalogue.js'
import {createRows, dropRows} from '../../../store/queries/tables/layout.js'
import type {Query} from '../../../store/sql.js'
import type {Clock} from '../../../support/clock.js'
import {BatonError} from '../../../support/errors.js'
import {newId} from '../../../support/ids.js'
import {quoted} from './cells.js'
import {addColumn, type ColumnChange, changeColumn, deleteColumn} from './columns.js'
import {findTable} from './lookup.js'
import {assertColumnName, tableName} from './names.js'
import {clear, find, insert, remove, update, upsert} from './rows.js'
import {save, type TableWork} from './table-work.js'

/** An instance is one project. */
const PROJECT_ID = 'default'

export type MeasuredTable = Table & {sizeBytes: number; rowCount: number}

export interface TableParts {
  readonly settings: {readonly tables: TableSettings}
  readonly database: Database
  readonly clock: Clock
}

type Work<T> = (work: TableWork) => Query<T>

/** Every call reads the table's columns afresh, so no process has to be told of a change. */
export class StoredTables implements Tables {
  constructor(private readonly parts: TableParts) {}

  async list({name = '', order = {by: 'updatedAt', isDescending: true}}: TableSearch): Promise<MeasuredTable[]> {
    const all = await this.parts.database.read(allTables)
    const keyOf = (table: MeasuredTable): string | number =>
      order.by === 'name' ? foldName(table.name) : table[order.by]
    const sorted = all
      .filter((table) => foldName(table.name).includes(foldName(name)))
      .map(described)
      .sort((a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)))
    return order.isDescending ? sorted.reverse() : sorted
  }

  async get(table: TableReference): Promise<MeasuredTable> {
    return described(await this.parts.database.read(() => findTable(table, false)))
  }

  async create(given: string, columns: readonly NewColumn[], {acceptsExisting = false} = {}): Promise<MeasuredTable> {
    const name = tableName(given)
    for (const [index, column] of columns.entries()) assertColumnName(column.name, columns.slice(0, index), 'invalid')
    return described(await this.transact(() => this.creating(name, columns, acceptsExisting)))
  }

  async rename(table: TableReference, given: string): Promise<MeasuredTable> {
    return described(await this.transact(() => this.renaming(table, tableName(given))))
  }

  delete(reference: TableReference): Promise<MeasuredTable> {
    return this.write(reference, function* ({table}) {
      yield* dropRows(table)
      yield* removeTable(table)
      return described(table)
    })
  }

  async addColumn(table: TableReference, column: NewColumn & ColumnChange): Promise<Column> {
    const {columns} = described(await this.write(table, (work) => addColumn(work, column)))
    return columns.find(({name}) => name === column.name) as Column
  }

  async changeColumn(table: TableReference, id: string, change: ColumnChange): Promise<Column> {
    const {columns} = described(await this.write(table, (work) => changeColumn(work, id, change)))
    return columns.find((column) => column.id === id) as Column
  }

  deleteColumn(table: TableReference, id: string): Promise<void> {
    return this.write(table, (work) => deleteColumn(work, id))
  }

  clear(table: TableReference): Promise<number> {
    return this.write(table, clear)
  }

  rows(table: TableReference, search: RowSearch): Promise<Row[]> {
    return this.read(table, (work) => find(work, search))
  }

  insert(table: TableReference, rows: readonly Values[]): Promise<Row[]> {
    return this.write(table, (work) => insert(work, rows))
  }

  async update(table: TableReference, change: RowUpdate): Promise<Row[]> {
    return (await this.change(table, change, (work) => update(work, change))) ?? []
  }

  upsert(table: TableReference, change: RowUpdate): Promise<Row[]> {
    return this.change(table, change, (work) => upsert(work, change))
  }

  deleteRows(table: TableReference, change: RowChange): Promise<Row[]> {
    return this.change(table, change, (work) => remove(work, change))
  }

  private change<T>(table: TableReference, {dryRun}: RowChange, query: Work<T>): Promise<T> {
    return dryRun ? this.read(table, query) : this.write(table, query)
  }

  /** A read takes no lock, so a column or the table may go between its statements. A second try sees that. */
  private read<T>(table: TableReference, query: Work<T>): Promise<T> {
    const attempt = (): Promise<T> => this.parts.database.read(() => this.on(table, false, query))
    return attempt().catch((error) => (error instanceof BatonError ? Promise.reject(error) : attempt()))
  }

  private write<T>(table: TableReference, query: Work<T>): Promise<T> {
    return this.transact(() => this.on(table, true, query))
  }

  /** On PostgreSQL the queries of a shared transaction interleave, and a lock would not keep them apart. */
  private transact<T>(make: () => Query<T>): Promise<T> {
    const {database} = this.parts
    return database.dialect === 'postgres' ? database.writeAlone(make) : database.write(make)
  }

  private *on<T>(reference: TableReference, locks: boolean, query: Work<T>): Query<T> {
    return yield* query(this.workOn(yield* findTable(reference, locks)))
  }

  private workOn(table: StoredTable): TableWork {
    const {database, clock, settings} = this.parts
    return {table, dialect: database.dialect, now: clock.now(), maxBytes: settings.tables.maxBytes}
  }

  private *creating(name: string, columns: readonly NewColumn[], acceptsExisting: boolean): Query<StoredTable> {
    const existing = yield* this.holderOf(name)
    if (existing && acceptsExisting) return existing
    if (existing) throw nameTaken(name)
    let table = yield* addTable(newId(), name, this.parts.clock.now())
    const work = {...this.workOn(table), now: table.createdAt}
    yield* createRows(work.dialect, table)
    for (const column of columns) table = yield* addColumn({...work, table}, column)
    return table
  }

  private *renaming(table: TableReference, name: string): Query<StoredTable> {
    if (yield* this.holderOf(name)) throw nameTaken(name)
    return yield* this.on(table, true, (work) => save(work, {name}))
  }

  /** The answer holds until the transaction ends. */
  private *holderOf(name: string): Query<StoredTable | undefined> {
    if (this.parts.database.dialect === 'postgres') yield* lockNames()
    return (yield* tablesNamed(name, false)).find((table) => table.name === name)
  }
}

function nameTaken(name: string): BatonError {
  return new BatonError('conflict', 'table-exists', `There is already a data table ${quoted(name)}.`)
}

function described(table: StoredTable): MeasuredTable {
  const datesOf = (stored: {createdAt: number; updatedAt: number}): {createdAt: string; updatedAt: string} => ({
    createdAt: new Date(stored.createdAt).toISOString(),
    updatedAt: new Date(stored.updatedAt).toISOString(),
  })
  const columns = table.columns.map(({id, name, type, ...rest}, index) => ({
    id,
    dataTableId: table.id,
    name,
    type,
    index,
    ...datesOf(rest),
  }))
  const {id, name, bytes, rowCount} = table
  return {id, name, columns, projectId: PROJECT_ID, ...datesOf(table), sizeBytes: bytes, rowCount}
}
