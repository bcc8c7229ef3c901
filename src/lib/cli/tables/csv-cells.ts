// Cells as a CSV file spells them. Reading is stricter than the node's, since a file may come from any country.

import {DateTime} from 'luxon'
import type {Cell, ColumnType} from '../../engine/tables.js'
import {asText} from '../../nodes/formats/tables/write-csv.js'

export interface Spelling {
  /** Without it a point is taken, but for a number in which it could as well group thousands. */
  readonly decimal?: string
  /** In Luxon's tokens. */
  readonly dateFormat?: string
  /** Files with semicolons come from where the comma is the decimal mark. */
  readonly hasSemicolons: boolean
}

const BOOLEANS = new Map(Object.entries({true: true, yes: true, 1: true, false: false, no: false, 0: false}))
const PLAIN_NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i
const MAYBE_THOUSANDS = /^[+-]?[1-9]\d{0,2}\.\d{3}$/
const GROUPED = /^[+-]?[1-9]\d{0,2}(?:[.,' \u00a0\u202f]\d{3})+$/
/** In either spelling, with no more digits than a number holds. */
const NUMBER_LIKE = /^-?(?:0|[1-9]\d{0,14}|[1-9]\d{0,2}(?:[.,]\d{3}){1,2})(?:[.,]\d+)?(?:e[+-]\d+)?$/i
/** A month's name leaves no doubt about the order. */
const NAMED_MONTHS = ['d MMM yyyy', 'd MMMM yyyy', 'd-MMM-yyyy', 'MMM d, yyyy', 'MMMM d, yyyy']
const YEAR_FIRST = /^\d{4}-\d\d-\d\d/

const READERS: Record<Exclude<ColumnType, 'string'>, (text: string, spelling: Spelling) => Cell> = {
  number: readNumber,
  boolean: (text) => BOOLEANS.get(text.toLowerCase()) ?? refuse('is not true or false'),
  date: readDate,
}

/** An empty cell is null. Throws what is wrong with the text, as the rest of a sentence. */
export function readCell(text: string, type: ColumnType, spelling: Spelling): Cell {
  if (type === 'string') return (isMarked(text) ? text.slice(1) : text) || null
  return text.trim() ? READERS[type](text.trim(), spelling) : null
}

/** The CSV writer marks text that a spreadsheet would run. Text that only looks marked gets a mark too, and so keeps its own. */
export function writeCell(cell: Cell): Cell {
  return typeof cell === 'string' && isMarked(cell) ? `'${cell}` : cell
}

/** The type that every one of these fits. A code such as `007` or `+4930` stays text. */
export function typeOfCells(cells: readonly string[], spelling: Spelling): ColumnType {
  const filled = cells.map((cell) => cell.trim()).filter(Boolean)
  const all = (pattern: RegExp): boolean => filled.length > 0 && filled.every((cell) => pattern.test(cell))
  if (all(/^(?:true|false)$/i)) return 'boolean'
  if (all(NUMBER_LIKE)) return 'number'
  const isDate = (cell: string): boolean => dateOf(cell, spelling) !== undefined
  return filled.length > 0 && filled.every(isDate) ? 'date' : 'string'
}

function isMarked(text: string): boolean {
  const bare = text.replace(/^'+/, '')
  return bare !== text && asText(bare) !== bare
}

function readNumber(text: string, {decimal, hasSemicolons}: Spelling): number {
  const signed = text.replace(/^\u2212/, '-')
  const [whole = '', ...fraction] = signed.split(decimal ?? '.')
  const plain = [decimal && GROUPED.test(whole) ? whole.replace(/[^\d+-]/g, '') : whole, ...fraction].join('.')
  const isAmbiguous = decimal
    ? whole.includes('.') && !GROUPED.test(whole)
    : hasSemicolons && MAYBE_THOUSANDS.test(plain)
  if (isAmbiguous || !PLAIN_NUMBER.test(plain) || !Number.isFinite(Number(plain))) {
    const mayBeOne = !decimal && /^[+-]?[\d.,' \u00a0\u202f]+$/.test(signed)
    refuse(mayBeOne ? 'needs --decimal, with the mark before its fraction: "." or ","' : 'is not a number')
  }
  if (/^[+-]?\d+$/.test(plain) && BigInt(plain) !== BigInt(Number(plain)) && `${Number(plain)}` !== plain) {
    refuse('has more digits than a number holds. Use a string column')
  }
  return Number(plain)
}

function readDate(text: string, spelling: Spelling): string {
  const {dateFormat} = spelling
  const advice = dateFormat
    ? `in the format ${dateFormat}`
    : 'like 2031-01-30. Give its --date-format, such as d/M/yyyy'
  return dateOf(text, spelling) ?? refuse(`is not a date ${advice}`)
}

function dateOf(text: string, {dateFormat}: Spelling): string | undefined {
  const options = {zone: 'utc', locale: 'en'}
  const formats = dateFormat ? [dateFormat] : /[a-z]{3}/i.test(text) ? NAMED_MONTHS : []
  const [formatted] = formats.flatMap((format) => DateTime.fromFormat(text, format, options).toISO() ?? [])
  const iso = text.replace(/^(\d{4})\/(\d\d)\/(\d\d)/, '$1-$2-$3')
  if (formatted || !YEAR_FIRST.test(iso)) return formatted
  return DateTime.fromISO(iso, options).toISO() ?? DateTime.fromSQL(iso, options).toISO() ?? undefined
}

function refuse(problem: string): never {
  throw new RangeError(problem)
}
