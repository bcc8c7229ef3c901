import {NodeOperationError} from '../../engine/errors.js'
import type {Query} from './connection.js'
import {identifier, joined, type Sql, sql, verbatim} from './sql.js'
import {asJson, byKey, type SqlType, spell, typesOf} from './writing.js'

export type Row = Readonly<Record<string, unknown>>

export function tableName(schema: string, name: string): Sql {
  return schema ? sql`${identifier(schema)}.${identifier(name)}` : identifier(name)
}

export function columnList(names: readonly string[]): Sql {
  return names.length === 0 || names.includes('*') ? verbatim('*') : joined(names.map(identifier))
}

/** Builds the statements that write to one table. */
export class Table {
  private constructor(
    private readonly name: Sql,
    private readonly types: ReadonlyMap<unknown, SqlType>,
  ) {}

  /** A list is written differently to an array and to JSON, so the columns' types are looked up. */
  static async describe(name: Sql, query: Query): Promise<Table> {
    const columns = sql`
      SELECT attname, atttypid FROM pg_attribute WHERE attrelid = ${name.toQuery().text}::regclass AND attnum > 0`
    const [result] = await query(typesOf(columns))
    return new Table(name, byKey(result?.rows))
  }

  insert(row: Row): Sql {
    const columns = Object.keys(row)
    if (columns.length === 0) return sql`INSERT INTO ${this.name} DEFAULT VALUES`
    const values = joined(columns.map((column) => this.value(row, column)))
    return sql`INSERT INTO ${this.name} (${joined(columns.map(identifier))}) VALUES (${values})`
  }

  update(row: Row, keys: readonly string[]): Sql {
    const equal = (column: string): Sql => sql`${identifier(column)} = ${this.value(row, column)}`
    const changed = otherColumns(row, keys)
    if (changed.length === 0) throw new NodeOperationError('The item has no column to update')
    return sql`UPDATE ${this.name} SET ${joined(changed.map(equal))} WHERE ${joined(keys.map(equal), ' AND ')}`
  }

  upsert(row: Row, keys: readonly string[]): Sql {
    const others = otherColumns(row, keys)
    const changes = (others.length > 0 ? others : keys).map(identifier).map((name) => sql`${name} = EXCLUDED.${name}`)
    return sql`${this.insert(row)} ON CONFLICT (${joined(keys.map(identifier))}) DO UPDATE SET ${joined(changes)}`
  }

  /** A value to compare a column with. One of whole numbers can be compared with numbers that it could not hold. */
  comparand(column: string, value: unknown): Sql {
    const type = this.types.get(column)
    if (!type || !needsColumnType(value)) return sql`${value}`
    const isWider = /^int[248]out$/.test(type.printer) && isBeyondInteger(value)
    // Unlike `numeric`, `bigint` leaves the column's index in use.
    const cast = isWider ? (fitsBigint(`${value}`) ? '::bigint' : '::numeric') : ''
    return sql`${this.value({[column]: value}, column)}${verbatim(cast)}`
  }

  private value(row: Row, column: string): Sql {
    const type = this.types.get(column)
    if (!type) throw new NodeOperationError(`The table ${this.name.toQuery().text} has no column '${column}'`)
    const value = row[column]
    return sql`${value instanceof Date ? value : spell(asJson(value), type)}`
  }
}

/** Whether a comparison with this value is worth looking the column up for. */
export function needsColumnType(value: unknown): boolean {
  return (typeof value === 'object' && value !== null) || isBeyondInteger(value)
}

const fitsBigint = (text: string): boolean => !text.includes('.') && BigInt.asIntN(64, BigInt(text)) === BigInt(text)

function isBeyondInteger(value: unknown): boolean {
  return typeof value !== 'object' && /^-?(\d*\.\d+|\d{10,})$/.test(`${value}`)
}

/** Describes each table only once. Make one for each node run, since tables change. */
export function describeOnce(): typeof Table.describe {
  const known = new Map<string, Table>()
  return async (name, query) => {
    const {text} = name.toQuery()
    const table = known.get(text) ?? (await Table.describe(name, query))
    known.set(text, table)
    return table
  }
}

function otherColumns(row: Row, keys: readonly string[]): string[] {
  if (keys.length === 0) throw new NodeOperationError('No column to match on is chosen')
  const absent = keys.find((key) => row[key] === undefined)
  if (absent !== undefined)
    throw new NodeOperationError(`The item has no value for '${absent}', the column to match on`)
  return Object.keys(row).filter((column) => !keys.includes(column))
}
