import pg from 'pg'

export interface ReadingOptions {
  readonly largeNumbersOutput?: 'numbers' | 'text'
  /** Otherwise a `date` is its midnight in the process's time zone. */
  readonly keepsDatesAsText?: boolean
}

type Parser = (text: string) => unknown

const {DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, FLOAT4, FLOAT8, INT8, NUMERIC} = pg.types.builtins
/** The ids of array types, which pg has no names for. */
const LISTS = {
  text: 1009,
  date: 1182,
  timestamp: 1115,
  instant: 1185,
  interval: 1187,
  real: 1021,
  double: 1022,
  numeric: 1231,
}

/** Leaves out infinities, years that ISO 8601 writes differently, and other styles of `DateStyle`. */
const PLAIN_TIME = /^(\d{4}-\d\d-\d\d)(?: (\d\d:\d\d:\d\d)(?:\.(\d+))?(?:[+-][\d:]+)?)?$/
/** The default `IntervalStyle`, which is the only one that pg reads. */
const PLAIN_INTERVAL = /^(?:[+-]?\d+ (?:year|mon|day)s? ?)*(?:[+-]?\d+:\d\d:[\d.]+)?$/
/** A double holds any decimal number of this many digits. */
const EXACT_DIGITS = 15

/** How values come out of the database: as in pg, except that what JSON would change or lose stays PostgreSQL's text. */
export function typeParsers({largeNumbersOutput, keepsDatesAsText}: ReadingOptions): pg.CustomTypesConfig {
  const types = new pg.TypeOverrides()
  const readList: (text: string) => unknown[] = pg.types.getTypeParser(LISTS.text)
  const set = (type: number | undefined, listType: number, parse: Parser): void => {
    const each = (value: unknown): unknown =>
      Array.isArray(value) ? value.map(each) : typeof value === 'string' ? parse(value) : value
    if (type) types.setTypeParser(type, parse)
    types.setTypeParser(listType, (text) => each(readList(text)))
  }
  set(DATE, LISTS.date, keepsDatesAsText ? String : localTime)
  set(TIMESTAMP, LISTS.timestamp, localTime)
  set(TIMESTAMPTZ, LISTS.instant, instant)
  set(INTERVAL, LISTS.interval, (text) => (PLAIN_INTERVAL.test(text) ? pg.types.getTypeParser(INTERVAL)(text) : text))
  set(FLOAT4, LISTS.real, finite)
  set(FLOAT8, LISTS.double, finite)
  set(undefined, LISTS.numeric, largeNumbersOutput === 'numbers' ? finite : exact)
  if (largeNumbersOutput === 'numbers') for (const type of [INT8, NUMERIC]) types.setTypeParser(type, finite)
  return types
}

function finite(text: string): number | string {
  return Number.isFinite(Number(text)) ? Number(text) : text
}

function exact(text: string): number | string {
  const digits = text.replace(/\D/g, '').replace(/^0+/, '')
  return /[1-9]/.test(digits.slice(EXACT_DIGITS)) ? text : finite(text)
}

/** In UTC, with the microseconds that a `Date` would drop. */
function instant(text: string): string {
  const [isPlain, , , fraction = ''] = PLAIN_TIME.exec(text) ?? []
  const date: Date | undefined = isPlain ? pg.types.getTypeParser(TIMESTAMPTZ)(text.replace(/\.\d+/, '')) : undefined
  return date ? `${date.toISOString().slice(0, -4)}${fraction.padEnd(3, '0')}Z` : text
}

/**
 * A time without a zone is taken to be in the process's. It keeps its own day and hour, with that zone's offset,
 * because PostgreSQL ignores the offset when it stores the time again.
 */
function localTime(text: string): string {
  const [, day, time = '00:00:00', fraction = ''] = PLAIN_TIME.exec(text) ?? []
  if (!day) return text
  const clock = `${day}T${time}`
  const minutes = Math.round((Date.parse(`${clock}Z`) - Date.parse(clock)) / 60_000)
  const distance = new Date(Math.abs(minutes) * 60_000).toISOString().slice(11, 16)
  return `${clock}.${fraction.padEnd(3, '0')}${minutes === 0 ? 'Z' : `${minutes < 0 ? '-' : '+'}${distance}`}`
}
