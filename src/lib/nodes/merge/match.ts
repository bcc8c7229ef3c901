import isEqual from 'lodash-es/isEqual.js'
import {type Json, parseJson} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {getField} from '../shared/fields.js'

type Value = Json | undefined

export interface MatchRules {
  /** The fields to compare, as each side names them. */
  readonly leftFields: readonly string[]
  readonly rightFields: readonly string[]
  readonly dotNotation: boolean
  /** Whether values of different types can match, such as 3 and "3". */
  readonly isFuzzy: boolean
  readonly firstOnly: boolean
}

export interface Matches {
  readonly pairs: readonly {readonly left: Item; readonly rights: readonly Item[]}[]
  readonly unmatchedLeft: readonly Item[]
  readonly matchedRight: readonly Item[]
  readonly unmatchedRight: readonly Item[]
}

/** Joins two lists by the values of some fields, through an index, so that time grows with the lists and the matches. */
export function matchItems(lefts: readonly Item[], rights: readonly Item[], rules: MatchRules): Matches {
  const equal = rules.isFuzzy ? isFuzzyEqual : isEqual
  const keyed = (item: Item, fields: readonly string[]): {item: Item; values: Value[]; bucket: string} => {
    const values = fields.map((field) => getField(item.json, field, rules.dotNotation))
    return {item, values, bucket: values.map(rules.isFuzzy ? fuzzyBucketOf : bucketOf).join()}
  }
  const index = new Map<string, {item: Item; values: Value[]}[]>()
  for (const item of rights) {
    const entry = keyed(item, rules.rightFields)
    if (!index.get(entry.bucket)?.push(entry)) index.set(entry.bucket, [entry])
  }

  const pairs: Matches['pairs'][number][] = []
  const unmatchedLeft: Item[] = []
  const matched = new Set<Item>()
  for (const left of lefts) {
    const {values, bucket} = keyed(left, rules.leftFields)
    const found: Item[] = []
    for (const candidate of values.includes(undefined) ? [] : (index.get(bucket) ?? [])) {
      if (!values.every((value, field) => equal(value, candidate.values[field]))) continue
      found.push(candidate.item)
      matched.add(candidate.item)
      if (rules.firstOnly) break
    }
    if (found.length > 0) pairs.push({left, rights: found})
    else unmatchedLeft.push(left)
  }
  const matchedRight = rights.filter((item) => matched.has(item))
  return {pairs, unmatchedLeft, matchedRight, unmatchedRight: rights.filter((item) => !matched.has(item))}
}

/** The same for values that are equal, and seldom otherwise. */
function bucketOf(value: Value): string {
  if (typeof value !== 'object' || value === null) return String(value)
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${key}:${bucketOf((value as Record<string, Value>)[key])}`)}}`
}

function fuzzyBucketOf(value: Value): string {
  const parsed = typeof value === 'string' ? (parseJson(value) ?? value) : value
  if (isBlank(parsed)) return ''
  const text = typeof parsed === 'object' ? bucketOf(parsed) : String(parsed).toLowerCase()
  return text === 'true' ? '1' : text === 'false' ? '0' : text
}

/** n8n's "fuzzy compare". Values of one type are still compared strictly. */
export function isFuzzyEqual(a: Value, b: Value): boolean {
  if (a !== null && b !== null && typeof a === typeof b) return isEqual(a, b)
  return (isBlank(a) && isBlank(b)) || resembles(a, b) || resembles(b, a)
}

function isBlank(value: Value): boolean {
  return (value ?? '') === '' || (Array.isArray(value) && value.length === 0)
}

function resembles(value: Value, other: Value): boolean {
  if (typeof value === 'number') return other === String(value)
  if (typeof value === 'object') return value !== null && typeof other === 'string' && isEqual(value, parseJson(other))
  if (typeof value !== 'boolean') return false
  const spelled = typeof other === 'string' ? other.toLowerCase() : other
  return spelled === String(value) || spelled === Number(value) || spelled === String(Number(value))
}
