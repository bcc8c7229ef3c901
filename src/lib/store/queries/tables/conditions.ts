// Conditions on rows as SQL. Values are always parameters.

import type {Comparison} from '../../../engine/tables.js'
import type {Fragment} from '../../sql.js'
import {type Dialect, type Field, keyOf, type StoredCell} from './layout.js'

export const EVERY_ROW: Fragment = {sql: '1 = 1', parameters: []}
export const NO_ROW: Fragment = {sql: '1 = 0', parameters: []}

const OPERATORS = {gt: '>', gte: '>=', lt: '<', lte: '<='}

export function joined(type: 'and' | 'or', parts: readonly Fragment[]): Fragment {
  if (parts.length === 0) return type === 'and' ? EVERY_ROW : NO_ROW
  return {
    sql: parts.map(({sql}) => `(${sql})`).join(type === 'and' ? ' AND ' : ' OR '),
    parameters: parts.flatMap(({parameters}) => parameters),
  }
}

export function idAbove(id: number): Fragment {
  return {sql: 'id > ?', parameters: [id]}
}

export function compared(dialect: Dialect, field: Field, comparison: Comparison, value: StoredCell): Fragment {
  const {sql, type} = field
  // PostgreSQL would refuse 1.5 as a parameter beside an id, rather than compare it.
  const given = typeof value === 'number' && !Number.isSafeInteger(value) ? 'CAST(? AS DOUBLE PRECISION)' : '?'
  switch (comparison) {
    case 'eq':
      if (value === null) return {sql: `${type === 'string' ? keyOf(sql) : sql} IS NULL`, parameters: []}
      // SQLite has no statistics here, and would take a boolean's index to be as telling as that of a key beside it.
      if (type === 'boolean' && dialect === 'sqlite') return {sql: `likelihood(${sql} = ?, 0.5)`, parameters: [value]}
      if (type !== 'string') return {sql: `${sql} = ${given}`, parameters: [value]}
      return {sql: `${keyOf(sql)} = ${keyOf('?')} AND ${sql} = ?`, parameters: [value, value]}
    case 'neq':
      if (value === null) return {sql: `${sql} IS NOT NULL`, parameters: []}
      return {sql: `${sql} <> ${given} OR ${sql} IS NULL`, parameters: [value]}
    case 'isEmpty':
      return {sql: type === 'string' ? `${keyOf(sql)} IS NULL OR ${keyOf(sql)} = ''` : `${sql} IS NULL`, parameters: []}
    case 'isNotEmpty':
      return {sql: type === 'string' ? `${sql} <> ''` : `${sql} IS NOT NULL`, parameters: []}
    case 'like':
    case 'ilike':
      return matching(dialect, sql, `${value}`, comparison === 'ilike')
    default:
      return {sql: `${sql} ${OPERATORS[comparison]} ${given}`, parameters: [value]}
  }
}

/** The rows in which some text, number or date contains this, in any case. */
export function containing(dialect: Dialect, fields: readonly Field[], text: string): Fragment {
  const searched = fields.filter(({type}) => type === 'string' || (type !== 'boolean' && /\d/.test(text)))
  return joined(
    'or',
    searched.map((field) => matching(dialect, asText(dialect, field), text, true)),
  )
}

function asText(dialect: Dialect, {sql, type}: Field): string {
  if (type !== 'date') return `CAST(${sql} AS TEXT)`
  return dialect === 'sqlite'
    ? `strftime('%Y-%m-%dT%H:%M:%fZ', ${sql} / 1000.0, 'unixepoch')`
    : `to_char(to_timestamp(${sql} / 1000.0) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`
}

/**
 * `%` stands for any text, and a pattern without one may be anywhere. LIKE will not do: SQLite's knows the cases of ASCII
 * only, and PostgreSQL's those of its locale. So each letter becomes a class of its cases.
 */
function matching(dialect: Dialect, text: string, pattern: string, ignoresCase: boolean): Fragment {
  const isGlob = dialect === 'sqlite'
  const pieces = [...(pattern.includes('%') ? pattern : `%${pattern}%`)].map((character) => {
    if (character === '%') return isGlob ? '*' : '.*'
    const cases = ignoresCase ? casesOf(character) : []
    if (cases.length > 1) return `[${cases.join('')}]`
    return isGlob ? character.replace(/[*?[]/, '[$&]') : character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&')
  })
  return isGlob
    ? {sql: `${text} GLOB ?`, parameters: [pieces.join('')]}
    : {sql: `${text} ~ ?`, parameters: [`^${pieces.join('')}$`]}
}

function casesOf(character: string): string[] {
  const upper = character.toUpperCase()
  const cases = new Set([character, upper, character.toLowerCase(), upper.toLowerCase()])
  return [...cases].filter((each) => [...each].length === 1)
}
