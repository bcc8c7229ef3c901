import type {DateTime} from 'luxon'
import {ExpressionError} from '../../errors.js'
import {luxon} from '../libraries.js'

/** Extension methods by name. Each takes its receiver first; the arguments are whatever the author wrote. */
export type Extensions<T> = Readonly<Record<string, (value: T, ...args: never[]) => unknown>>

export type Fields = Record<string, unknown>

export class ExtensionError extends ExpressionError {
  override readonly name: string = 'ExpressionExtensionError'
}

export const isObject = (value: unknown): value is Fields => typeof value === 'object' && value !== null

export const isDateTime = (value: unknown): value is DateTime => isObject(value) && value.isLuxonDateTime === true

/** Conversions that n8n defines for a type, but to which it gives no value. */
export const nothing = (): undefined => undefined

const EXCEL_DAYS_BEFORE_1970 = 25_569
const TO_MILLIS: Readonly<Record<string, (value: number) => number>> = {
  ms: (value) => value,
  s: (value) => value * 1000,
  us: (value) => value / 1000,
  excel: (days) => (days - EXCEL_DAYS_BEFORE_1970) * 86_400 * 1000,
}

export const isEpochUnit = (unit: string): boolean => Object.hasOwn(TO_MILLIS, unit)

export function fromEpoch(value: number, unit = 'ms'): DateTime {
  const toMillis = isEpochUnit(unit) ? TO_MILLIS[unit] : undefined
  if (!toMillis)
    throw new ExtensionError(`Unsupported format '${unit}'. toDateTime() supports 'ms', 's', 'us' and 'excel'.`)
  return luxon().DateTime.fromMillis(toMillis(value))
}

/** Reads ISO 8601, HTTP, RFC 2822 and SQL dates with their own offsets, and then whatever `Date` accepts. */
export function parseDateTime(text: string): DateTime {
  const {DateTime} = luxon()
  for (const parse of [DateTime.fromISO, DateTime.fromHTTP, DateTime.fromRFC2822, DateTime.fromSQL]) {
    const parsed = parse(text, {setZone: true})
    if (parsed.isValid) return parsed
  }
  return DateTime.fromMillis(Date.parse(text))
}

/** Drops empty fields, at every depth. As in n8n, a nested list becomes an object. */
export function compactFields(fields: Fields): Fields {
  const kept = Object.entries(fields).filter(([, value]) => !isBlank(value))
  return Object.fromEntries(kept.map(([key, value]) => [key, isObject(value) ? compactFields(value) : value]))
}

export function isBlank(value: unknown): boolean {
  return isObject(value) ? Object.keys(value).length === 0 : value == null || value === '' || value === 'nil'
}
