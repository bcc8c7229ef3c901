import {isJsonObject, type Json, type JsonObject, parseJson} from '../../support/json.js'
import {type Sql, sql} from './sql.js'

/** What decides how a value is written for a column or a parameter. */
export interface SqlType {
  /** The function that prints the type or its elements, such as `byteaout`. A domain shares it with its base type. */
  readonly printer: string
  readonly isArray: boolean
}

/** A query for the `SqlType` of each row of `wanted`, which has a `key` and a `type`. */
export function typesOf(wanted: Sql): Sql {
  return sql`
    SELECT key, coalesce(element.typoutput, own.typoutput)::text AS printer, own.typcategory = 'A' AS "isArray"
    FROM (${wanted}) AS wanted (key, type)
    JOIN pg_type own ON own.oid = type
    LEFT JOIN pg_type base ON base.oid = own.typbasetype
    LEFT JOIN pg_type element ON own.typcategory = 'A' AND element.oid = coalesce(base.typelem, own.typelem)`
}

export function byKey(rows: readonly JsonObject[] = []): Map<unknown, SqlType> {
  return new Map(rows.map(({key, printer, isArray}) => [key, {printer: `${printer}`, isArray: isArray === true}]))
}

const INTERVAL_UNITS = ['years', 'months', 'weeks', 'days', 'hours', 'minutes', 'seconds', 'milliseconds']

const hasOnlyNumbers = (value: JsonObject, keys: readonly string[]): boolean =>
  Object.entries(value).every(([key, each]) => keys.includes(key) && typeof each === 'number')

/** For each type that is read as an object: its text again, if the object has that shape. */
const SPELLINGS: Record<string, (value: JsonObject) => string | false> = {
  byteaout: ({type, data}) =>
    type === 'Buffer' && Array.isArray(data) && `\\x${Buffer.from(data as number[]).toString('hex')}`,
  interval_out: (value) =>
    hasOnlyNumbers(value, INTERVAL_UNITS) &&
    // Under the `sql_standard` style, a leading minus would spread to the parts that have no sign.
    (Object.entries(value)
      .map(([unit, amount]) => `${Number(amount) < 0 ? '' : '+'}${amount} ${unit}`)
      .join(' ') ||
      '0'),
  point_out: (value) => hasOnlyNumbers(value, ['x', 'y']) && `(${value.x},${value.y})`,
  circle_out: (value) => hasOnlyNumbers(value, ['x', 'y', 'radius']) && `<(${value.x},${value.y}),${value.radius}>`,
}

/** Whether the value may be something other than JSON, depending on where it goes. */
export function dependsOnType(value: Json): boolean {
  return Array.isArray(value) || (isJsonObject(value) && Object.values(SPELLINGS).some((textOf) => textOf(value)))
}

/** A value as it would be stored in an item: a date is its text, and nothing can run. */
export function asJson(value: unknown): Json {
  return typeof value === 'object' ? JSON.parse(JSON.stringify(value)) : ((value ?? null) as Json)
}

/** The text that PostgreSQL reads as this value of the type. */
export function spell(value: Json | undefined, {printer, isArray}: SqlType): string | null {
  if (value === null || value === undefined) return null
  if (isArray) {
    const list = typeof value === 'string' && value.startsWith('[') ? parseJson(value) : value
    if (Array.isArray(list)) return spellArray(list, printer)
  } else if (isJsonType(printer)) {
    return typeof value === 'string' && parseJson(value) !== undefined ? value : JSON.stringify(value)
  }
  if (typeof value !== 'object') return `${value}`
  return (isJsonObject(value) && SPELLINGS[printer]?.(value)) || JSON.stringify(value)
}

const isJsonType = (printer: string): boolean => printer === 'json_out' || printer === 'jsonb_out'

function spellArray(list: readonly Json[], printer: string): string {
  const elements = list.map((element) => {
    if (Array.isArray(element) && !isJsonType(printer)) return spellArray(element, printer)
    const text = spell(element, {printer, isArray: false})
    return text === null ? 'NULL' : `"${text.replace(/["\\]/g, '\\$&')}"`
  })
  return `{${elements.join()}}`
}
