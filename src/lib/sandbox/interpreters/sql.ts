import {readFileSync} from 'node:fs'
import {constants, createContext, Script} from 'node:vm'
import type {JsonObject} from '../../support/json.js'
import type {SqlAnswer, SqlJob} from './jobs.js'

interface Source {
  readonly tableid?: string
  readonly as?: string
  readonly table?: {readonly tableid: string}
}

/** As much of AlaSQL's syntax tree as is read here. */
interface Statement {
  readonly columns?: object[]
  readonly from?: Source[]
  readonly joins?: Source[]
  readonly group?: unknown[]
  execute(database: string, values: unknown): unknown
  readonly [clause: string]: unknown
}

interface AlaSql {
  (query: string): unknown
  readonly useid: string
  readonly tables: Record<string, {data: unknown}>
  readonly yy: Record<'Column' | 'AggrValue', new (fields: object) => object>
  parse(query: string): {statements: Statement[]}
}

/** Runs inside the realm, from its source text. */
function runQuery(alasql: AlaSql, text: string): string {
  const ORIGIN = 'baton_origin'
  const {query, values, tables}: SqlJob = JSON.parse(text)
  tables.forEach((rows, input) => {
    // A field that is not enumerable can be selected, and is no part of `*`.
    for (const [item, row] of rows.entries()) Object.defineProperty(row, ORIGIN, {value: [input, item]})
    alasql(`CREATE TABLE input${input + 1}`)
    Object.assign(alasql.tables[`input${input + 1}`] as object, {data: rows})
  })

  /** Whether this part of a statement folds its rows into one. An aggregate in a subquery or over a window does not. */
  function aggregates(part: unknown): boolean {
    if (typeof part !== 'object' || part === null || 'columns' in part) return false
    return 'aggregatorid' in part ? !('over' in part && part.over) : Object.values(part).some(aggregates)
  }

  /** Has a SELECT over the inputs give each row's origins too, wherever that cannot change its rows. Names those columns. */
  function selectOrigins(statement: Statement): string[] {
    const {columns, from = [], joins = [], group} = statement
    const isPlain = ![
      'distinct',
      'union',
      'unionall',
      'except',
      'intersect',
      'into',
      'modifier',
      'pivot',
      'unpivot',
    ].some((clause) => statement[clause])
    const isAggregate = group !== undefined || aggregates(columns)
    const sources = [...from, ...joins].filter(({table, tableid = table?.tableid}) => /^input\d+$/.test(`${tableid}`))
    if (!columns || !isPlain || sources.length < from.length + joins.length) return []
    return sources.map(({table, tableid = table?.tableid, as = tableid}, index) => {
      const name = `${ORIGIN}_${index}`
      const column = new alasql.yy.Column({tableid: as, columnid: ORIGIN})
      const all = {aggregatorid: 'ARRAY', expression: column}
      columns.push(Object.assign(isAggregate ? new alasql.yy.AggrValue(all) : column, {as: name}))
      return name
    })
  }

  try {
    const answer: Exclude<SqlAnswer, {failure: string}> = {rows: [], origins: []}
    for (const statement of alasql.parse(query).statements) {
      const names = selectOrigins(statement)
      const result = statement.execute(alasql.useid, values)
      for (const each of Array.isArray(result) ? result : statement.modifier ? [result] : []) {
        const row: JsonObject = typeof each === 'object' && each && !Array.isArray(each) ? each : {value: each}
        const found = names.flatMap((name) => [row[name] ?? []].flat(2).filter((part) => typeof part === 'number'))
        for (const name of names) delete row[name]
        answer.rows.push(row)
        const pairs = found.flatMap((input, at) => (at % 2 ? [] : [[input, found[at + 1]] as [number, number]]))
        answer.origins.push(names.length > 0 ? pairs : null)
      }
    }
    return JSON.stringify(answer)
  } catch (error) {
    return JSON.stringify({failure: `${(error as Error | undefined)?.message ?? error}`})
  }
}

/** A query can hold JavaScript, so each gets a realm of its own, which is given nothing but text. */
export function open(): (job: string) => string {
  const library = new Script(readFileSync(new URL('alasql.min.js', import.meta.url), 'utf8'))
  const runner = new Script(`((alasql) => (text) => (${runQuery})(alasql, text))(alasql)`)
  return (job) => {
    const context = createContext((constants as unknown as {DONT_CONTEXTIFY: object}).DONT_CONTEXTIFY, {
      codeGeneration: {strings: true, wasm: false},
      microtaskMode: 'afterEvaluate',
    })
    library.runInContext(context)
    const answer: unknown = runner.runInContext(context)(job)
    if (typeof answer !== 'string' || answer.includes('\n')) throw new Error('The query gave no answer')
    return answer
  }
}
