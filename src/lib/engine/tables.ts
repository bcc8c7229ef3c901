export const COLUMN_TYPES = ['string', 'number', 'boolean', 'date'] as const
export type ColumnType = (typeof COLUMN_TYPES)[number]

export const COMPARISONS = ['eq', 'neq', 'like', 'ilike', 'gt', 'gte', 'lt', 'lte', 'isEmpty', 'isNotEmpty'] as const
export type Comparison = (typeof COMPARISONS)[number]

/** The columns that every row has, and that only baton writes. */
export const SYSTEM_COLUMNS: readonly string[] = ['id', 'createdAt', 'updatedAt']

/** A date is ISO text in UTC. */
export type Cell = string | number | boolean | null
export type Row = Record<string, Cell>
/** By column name. Each is converted to its column's type, or refused. */
export type Values = Readonly<Record<string, unknown>>

export interface NewColumn {
  readonly name: string
  readonly type: ColumnType
}

export type Column = {
  id: string
  dataTableId: string
  name: string
  type: ColumnType
  index: number
  createdAt: string
  updatedAt: string
}

export type Table = {
  id: string
  name: string
  columns: Column[]
  projectId: string
  createdAt: string
  updatedAt: string
}

/** With both, the name counts only where no table has the id. */
export interface TableReference {
  readonly id?: string
  readonly name?: string
}

export interface Condition {
  readonly columnName: string
  readonly condition: Comparison
  readonly value?: unknown
}

export interface Filter {
  readonly type: 'and' | 'or'
  readonly filters: readonly Condition[]
}

export interface Order<Field extends string = string> {
  readonly by: Field
  readonly isDescending: boolean
}

export interface TableSearch {
  /** A part of the name, in any case. */
  readonly name?: string
  /** By default, the last changed comes first. */
  readonly order?: Order<'name' | 'createdAt' | 'updatedAt' | 'sizeBytes'>
}

export interface RowSearch {
  readonly filter?: Filter
  /** Text that some column contains, in any case. */
  readonly search?: string
  /** Rows are otherwise in the order of their ids. */
  readonly order?: Order
  readonly afterId?: number
  readonly offset?: number
  readonly limit?: number
}

export interface RowChange {
  readonly filter: Filter
  /** Changes nothing, and gives each row that would change as it is `before` and `after`. */
  readonly dryRun?: boolean
  /** Whether the caller wants the rows. Without it, none is read. */
  readonly returnData: boolean
}

export interface RowUpdate extends RowChange {
  readonly data: Values
}

/** The instance's data tables. Each call is atomic across processes, and is refused with a `BatonError`. */
export interface Tables {
  list(search: TableSearch): Promise<Table[]>
  create(name: string, columns: readonly NewColumn[], options?: {acceptsExisting: boolean}): Promise<Table>
  rename(table: TableReference, name: string): Promise<Table>
  delete(table: TableReference): Promise<Table>
  /** Gives the number of rows that went. */
  clear(table: TableReference): Promise<number>
  rows(table: TableReference, search: RowSearch): Promise<Row[]>
  insert(table: TableReference, rows: readonly Values[]): Promise<Row[]>
  update(table: TableReference, update: RowUpdate): Promise<Row[]>
  upsert(table: TableReference, update: RowUpdate): Promise<Row[]>
  deleteRows(table: TableReference, change: RowChange): Promise<Row[]>
}
