import {NodeOperationError} from '../../engine/errors.js'
import {parseJson} from '../shared/convert.js'
import type {Query} from './connection.js'
import {identifier, joined, type Sql, sql, verbatim} from './sql.js'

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
    private readonly kinds: ReadonlyMap<unknown, unknown>,
  ) {}

  /** A list is written differently to an array and to JSON, so the columns' types are looked up. */
  static async describe(name: Sql, query: Query): Promise<Table> {
    const [result] = await query(sql`
      SELECT attname, CASE WHEN typname IN ('json', 'jsonb') THEN 'json' WHEN typcategory = 'A' THEN 'array' ELSE 'plain' END AS kind
      FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
      WHERE attrelid = ${name.toQuery().text}::regclass AND attnum > 0`)
    return new Table(name, new Map(result?.rows.map(({attname, kind}) => [attname, kind])))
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

  private value(row: Row, column: string): Sql {
    const kind = this.kinds.get(column)
    if (!kind) throw new NodeOperationError(`The table ${this.name.toQuery().text} has no column '${column}'`)
    const value = row[column]
    if (kind === 'array')
      return sql`${typeof value === 'string' && value.startsWith('[') ? (parseJson(value) ?? value) : value}`
    const isPlainText = kind === 'json' && typeof value === 'string' && parseJson(value) === undefined
    return sql`${Array.isArray(value) || isPlainText ? JSON.stringify(value) : value}`
  }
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
