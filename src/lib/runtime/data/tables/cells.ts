// Values on their way into a column, and out of it.

import {DateTime} from 'luxon'
import type {Cell, ColumnType} from '../../../engine/tables.js'
import {CONVERT} from '../../../nodes/shared/convert.js'
import type {Dialect, Field, StoredCell} from '../../../store/queries/tables/layout.js'
import {BatonError} from '../../../support/errors.js'

const SHOWN_LENGTH = 60
const NAMES_ZONE = /\b(?:GMT|UTC?|[ECMP][SD]T)\b|\d:\d\d(?:\.\d+)?\s*(?:Z|[+-]\d\d:?\d\d)\b/i
const NAMES_MONTH = /\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)/i

const CONVERSIONS: Record<ColumnType, (value: string | number | boolean) => StoredCell | undefined> = {
  string: (value) => `${value}`.replace(/\p{Cs}/gu, '\uFFFD'),
  number: (value) => (Number.isFinite(Number(value)) ? Number(value) + 0 : undefined),
  boolean: (value) => CONVERT.number(CONVERT.boolean(value)),
  date: (value) => instantOf(`${value}`.trim()),
}

export function invalid(message: string): BatonError {
  return new BatonError('invalid', 'invalid-table-request', message)
}

export function quoted(text: string): string {
  return JSON.stringify(text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text)
}

/** Converts a value to its column's type, or refuses it. */
export function toStored(dialect: Dialect, {name, type}: Field, given: unknown): StoredCell {
  if (given === null || given === undefined) return null
  const value = given instanceof Date || DateTime.isDateTime(given) ? (given.toJSON() ?? 'Invalid Date') : given
  if (typeof value !== 'string' && typeof value !== 'number' && typeof value !== 'boolean') {
    const what = Array.isArray(value) ? 'a list' : 'an object'
    throw invalid(`The column "${name}" cannot hold ${what}. Keep it in a string column, as JSON text.`)
  }
  const cell = CONVERSIONS[type](value)
  if (cell === undefined) throw invalid(`The column "${name}" holds ${type}s, and ${quoted(`${value}`)} is not one.`)
  if (dialect === 'postgres' && typeof cell === 'string' && cell.includes('\0')) {
    throw invalid(`The text for the column "${name}" has a NUL character, which PostgreSQL cannot hold.`)
  }
  return cell
}

export function fromStored({type}: Field, cell: StoredCell = null): Cell {
  if (cell === null) return null
  return type === 'date' ? new Date(cell).toISOString() : type === 'boolean' ? cell === 1 : cell
}

/** A date without an offset is in UTC, whatever the zone of the process. */
function instantOf(text: string): number | undefined {
  // Without a year, Luxon would make a time of today, and `Date` a date of nearly any text.
  if (!/\d{4}/.test(text)) return undefined
  for (const parse of [DateTime.fromISO, DateTime.fromSQL, DateTime.fromHTTP, DateTime.fromRFC2822]) {
    const date = parse(text, {zone: 'utc'})
    if (date.isValid) return date.toMillis()
    if (date.invalidReason === 'unit out of range') return undefined
  }
  if (!NAMES_MONTH.test(text) && !/^\d+([-/.])\d+\1\d+/.test(text)) return undefined
  return CONVERT.number(Date.parse(NAMES_ZONE.test(text) ? text : `${text} UTC`))
}
