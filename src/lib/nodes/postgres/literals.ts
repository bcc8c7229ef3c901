import {createRequire} from 'node:module'
import pg from 'pg'
import {NodeOperationError} from '../../engine/errors.js'
import {messageOf} from '../../support/errors.js'
import {isJsonObject, type Json} from '../../support/json.js'
import {LIST_FILTERS} from './tokens.js'

const require = createRequire(import.meta.url)

const RAW_FILTERS = [':raw', '^', ':value', '#']

/** Whether a value's text holds nothing that could end a quote or start a word of SQL. */
export const isHarmless = (value: Json): value is number | boolean =>
  typeof value === 'number' || typeof value === 'boolean'

/** A value as SQL, written by pg-promise under one of its filters, such as `:csv`, or under none. */
export function literal(value: Json, filter: string, placeholder: string): string {
  if (RAW_FILTERS.includes(filter) && !isHarmless(value)) {
    throw new NodeOperationError(`${placeholder} would put text into the query as SQL`, {
      description: 'Use the placeholder without its filter, or with :name for an identifier.',
    })
  }
  const {as} = require('pg-promise') as typeof import('pg-promise')
  try {
    if (filter === ':json') return as.format('$1', [value === null ? null : quoted(JSON.stringify(value))])
    if (LIST_FILTERS.includes(filter)) {
      return as.csv(withSafeText(isJsonObject(value) ? (Object.values(value) as Json[]) : [value].flat()))
    }
    if (filter === ':name' || filter === '~' || filter === ':alias') {
      // pg-promise leaves a plain alias unquoted, so that it could be a keyword.
      const partsOf = (name: string): string[] => (filter === ':alias' ? name.split('.') : [name])
      const names = isJsonObject(value) ? Object.keys(value) : [value].flat().map((name) => `${name ?? ''}`)
      return names.map((name) => partsOf(name).map(as.name).join('.')).join()
    }
    return as.format('$1', [withSafeText(value)])
  } catch (cause) {
    throw new NodeOperationError(`${placeholder} cannot be filled in: ${messageOf(cause)}`, {cause})
  }
}

function withSafeText(value: Json): unknown {
  if (Array.isArray(value)) return value.map(withSafeText)
  if (isJsonObject(value)) return quoted(JSON.stringify(value))
  return typeof value === 'string' ? quoted(value) : value
}

/**
 * pg-promise leaves a backslash as it is, which is safe only while `standard_conforming_strings` is on. pg's `E''`
 * always is. The empty comment keeps a string on the next line from continuing this one, under its rules.
 */
function quoted(text: string): unknown {
  return text.includes('\\') ? {rawType: true, toPostgres: () => `${pg.escapeLiteral(text)}/**/`} : text
}
