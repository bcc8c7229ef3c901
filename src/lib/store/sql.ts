/**
 * Queries are generators that yield statements. SQLite's driver steps through one synchronously and PostgreSQL's
 * asynchronously, so both run the same code and neither pays for the other's manner.
 *
 * The SQL is what both understand, with `?` for a parameter. `IN (...?)` takes an array, and SQLite, whose writers
 * take turns anyway, drops `FOR UPDATE`.
 */
export type Query<T> = Generator<Statement, T, unknown>

export type Parameter = string | number | null | Buffer | readonly (string | number)[]

export interface Statement {
  /** What the driver answers with: the rows, the number of rows changed, or the new row's id (else `undefined`). */
  readonly gives: 'rows' | 'count' | 'id'
  readonly sql: string
  readonly parameters: readonly Parameter[]
  /** Set where users' data shapes the SQL. There is no end to such statements, so no driver keeps them all prepared. */
  readonly isComposed?: boolean
}

/** A piece of SQL with its parameters. */
export interface Fragment {
  readonly sql: string
  readonly parameters: readonly Parameter[]
}

export function* composedRows<Row>(sql: string, parameters: readonly Parameter[] = []): Query<Row[]> {
  return (yield {gives: 'rows', sql, parameters, isComposed: true}) as Row[]
}

export function* composedChange(sql: string, parameters: readonly Parameter[] = []): Query<number> {
  return (yield {gives: 'count', sql, parameters, isComposed: true}) as number
}

export function* rows<Row>(sql: string, ...parameters: Parameter[]): Query<Row[]> {
  return (yield {gives: 'rows', sql, parameters}) as Row[]
}

export function* row<Row>(sql: string, ...parameters: Parameter[]): Query<Row | undefined> {
  return ((yield {gives: 'rows', sql, parameters}) as Row[])[0]
}

export function* change(sql: string, ...parameters: Parameter[]): Query<number> {
  return (yield {gives: 'count', sql, parameters}) as number
}

export function* insert(sql: string, ...parameters: Parameter[]): Query<number | undefined> {
  return (yield {gives: 'id', sql, parameters}) as number | undefined
}

/** Joins the conditions that apply into a WHERE clause. One whose parameter is `undefined` is left out. */
export function where(...conditions: [sql: string, ...parameters: (Parameter | undefined)[]][]): {
  sql: string
  parameters: Parameter[]
} {
  const applying = conditions.filter((condition) => !condition.includes(undefined))
  return {
    sql: applying.length ? `WHERE ${applying.map(([sql]) => sql).join(' AND ')}` : '',
    parameters: applying.flatMap(([, ...parameters]) => parameters as Parameter[]),
  }
}

export function parseOrUndefined<T>(json: string | null | undefined): T | undefined {
  return json ? (JSON.parse(json) as T) : undefined
}

export function stringifyOrNull(value: unknown): string | null {
  return value === undefined ? null : JSON.stringify(value)
}
