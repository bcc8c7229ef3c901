import isObject from 'lodash-es/isObject.js'
import {splitTemplate} from '../../expressions/split.js'
import type {Json} from '../../support/json.js'
import {LIST_FILTERS, placeholdersOf} from './tokens.js'

/** Places where the first entry of a list is never what was meant. */
const TAKES_A_LIST = /\$1\s*::\s*jsonb?\b|\$1:json\b|\b(?:any|all|unnest)\s*\(\s*\$1\b/i

/** One of the things that an author listed under Query Parameters. */
export type Entry<Value = unknown> = {
  readonly value?: Value
  /** Fixed text between expressions. n8n drops it, so it counts only if the query would lack parameters without it. */
  readonly isSpare?: boolean
}

/** Splits the option up, so that each expression in it is evaluated on its own. */
export function entriesOf(given: Json | undefined): Entry<Json>[] {
  if (typeof given !== 'string') return [given ?? []].flat().map((value) => ({value}))
  const chunks = given.startsWith('=') ? splitTemplate(given.slice(1)) : []
  if (!chunks.some((chunk) => 'code' in chunk)) return splitAtCommas(given.replace(/^=/, '')).map((value) => ({value}))
  const textAt = (index: number): string => {
    const chunk = chunks[index]
    return chunk && 'text' in chunk ? chunk.text : ''
  }
  return chunks.flatMap((chunk, index): Entry<Json>[] => {
    if ('code' in chunk) {
      // Quotes and brackets around an expression are decoration, but the wildcards of a pattern are meant.
      const [start, end] = [textAt(index - 1).endsWith('%') ? '%' : '', textAt(index + 1).startsWith('%') ? '%' : '']
      return [{value: `=${start}{{${chunk.code.replaceAll('}}', '\\}}')}}}${end}`}]
    }
    const apart = chunk.text.split(',').slice(index === 0 ? 0 : 1, index === chunks.length - 1 ? undefined : -1)
    return splitAtCommas(apart.join()).map((value) => ({value, isSpare: true}))
  })
}

/** The values for `$1`, `$2` and so on. */
export function valuesOf(entries: readonly Entry[], query: string): unknown[] {
  if (entries.length === 0) return []
  const placeholders = placeholdersOf(query)
  const needed = placeholders.reduce((most, {position}) => Math.max(most, position), 0)
  const values = atLeast(needed, entries)
  // `IN ($1:csv)` with `{{ $json.ids }}` means all of the ids, and not just the first.
  const wantsOneList = needed === 1 && placeholders.every(({filter}) => LIST_FILTERS.includes(filter))
  const isOneList = entries.length === 1 && Array.isArray(entries[0]?.value) && !values.some(isObject)
  const isWhole = (wantsOneList && isOneList) || (needed === 1 && entries.length === 1 && TAKES_A_LIST.test(query))
  return isWhole && values.length > 1 ? [values] : values
}

/**
 * Lists are spread, and text is split at its commas, only as far as the query needs, so that a user's data cannot
 * push the next value aside.
 */
function atLeast(needed: number, entries: readonly Entry[]): unknown[] {
  const all = entries.map(({value}) => value)
  const own = entries.filter(({isSpare}) => !isSpare).map(({value}) => value)
  if (own.length > 1 && own.length >= needed) return own
  if (all.length > 1 && all.length === needed) return all
  const spread = [own.flat(), all.flat()].find(({length}) => length >= needed)
  return spread ?? own.flat().flatMap((value) => (typeof value === 'string' ? splitAtCommas(value) : [value]))
}

function splitAtCommas(list: string): string[] {
  return list.split(',').flatMap((entry) => entry.trim() || [])
}
