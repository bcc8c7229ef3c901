import {createRequire} from 'node:module'
import {isJsonObject, type Json, parseJson} from '../../support/json.js'

const require = createRequire(import.meta.url)

/** Each gives a value as its type, the way n8n reads it, or `undefined` when it is not one. */
export const CONVERT = {
  string(value: unknown): string {
    return typeof value === 'object' ? JSON.stringify(value) : String(value)
  },
  number(value: unknown): number | undefined {
    const number = Number(value)
    return Number.isNaN(number) ? undefined : number
  },
  boolean(value: unknown): boolean | undefined {
    if (typeof value === 'boolean') return value
    const spelled = typeof value === 'string' ? value.toLowerCase().trim() : undefined
    if (spelled === 'true' || spelled === 'false') return spelled === 'true'
    const number = spelled === '' ? undefined : Number(value)
    return number === 0 || number === 1 ? number === 1 : undefined
  },
  array(value: unknown): Json[] | undefined {
    if (Array.isArray(value)) return value
    const parsed = parseJson(String(value)) ?? parseJson(String(value).replaceAll("'", '"'))
    return Array.isArray(parsed) ? parsed : undefined
  },
  object(value: unknown): Json | undefined {
    const parsed = typeof value === 'string' ? parseLooseJson(value) : value
    return parsed === null || isJsonObject(parsed) ? parsed : undefined
  },
} as const

export type FieldType = keyof typeof CONVERT

/** Also reads JSON as people type it: with bare keys, single quotes, comments and trailing commas. */
export function parseLooseJson(text: string): Json | undefined {
  try {
    return parseJson(text) ?? (require('json5') as typeof import('json5')).parse(text)
  } catch {
    return undefined
  }
}

/** Makes JSON of nearly anything, such as text with a bare word or a line break where a string should be. */
export function repairJson(text: string): Json | undefined {
  try {
    return JSON.parse((require('jsonrepair') as typeof import('jsonrepair')).jsonrepair(text))
  } catch {
    return undefined
  }
}

const NAMES_ITS_ZONE = /\b(GMT|UTC?|[ECMP][SD]T)\b|\dZ|\sZ$|:\d\d(\.\d+)?\s*([ap]m\s*)?[+-]\d/i

/** The instant in epoch milliseconds. A date without an offset is read in `zone`. */
export function parseDate(value: unknown, zone: string): number | undefined {
  if (value instanceof Date) return CONVERT.number(value)
  const {DateTime} = require('luxon') as typeof import('luxon')
  const text = String(value).trim()
  for (const parse of [DateTime.fromISO, DateTime.fromHTTP, DateTime.fromRFC2822, DateTime.fromSQL]) {
    const date = parse(text, {zone})
    if (date.isValid) return date.toMillis()
  }
  const time = Date.parse(text)
  if (Number.isNaN(time) || NAMES_ITS_ZONE.test(text)) return CONVERT.number(time)
  // JavaScript has read it in the zone of this process.
  return DateTime.fromMillis(time, {zone: 'system'}).setZone(zone, {keepLocalTime: true}).toMillis()
}
