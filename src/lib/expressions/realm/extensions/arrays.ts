import {COLLECTIONS} from './objects.js'
import {compactFields, ExtensionError, type Extensions, type Fields, isBlank, isObject} from './shared.js'

/** Text that is the same for deeply equal values, so that lists are compared in linear time. */
function fingerprint(value: unknown): string {
  if (!isObject(value)) return typeof value === 'string' ? JSON.stringify(value) : `${String(value)}`
  if (Array.isArray(value)) return `[${value.map(fingerprint)}]`
  if (typeof value.toJSON === 'function') return `<${JSON.stringify(value)}>`
  return `{${Object.keys(value)
    .sort()
    .map((key) => `${JSON.stringify(key)}:${fingerprint(value[key])}`)}}`
}

function unique(list: unknown[], ...fields: string[]): unknown[] {
  const seen = new Set<string>()
  return list.filter((value) => {
    const key = fingerprint(fields.length > 0 && isObject(value) ? fields.map((field) => value[field]) : value)
    return !seen.has(key) && seen.add(key)
  })
}

function listArgument(value: unknown, method: string): unknown[] {
  if (!Array.isArray(value)) throw new ExtensionError(`${method}(): expected array arg, e.g. .${method}([1, 2, 3])`)
  return value
}

/** The distinct values of `list` that `other` has, or else those that it lacks. */
function compared(list: unknown[], other: unknown[], isInOther: boolean): unknown[] {
  const keys = new Set(other.map(fingerprint))
  return unique(list.filter((value) => keys.has(fingerprint(value)) === isInOther))
}

function numbers(list: unknown[], method: string): number[] {
  if (list.every((value) => typeof value === 'number')) return list
  throw new ExtensionError(`${method}(): all array elements must be numbers`)
}

const sum = (list: number[]): number => list.reduce((total, value) => total + value, 0)

export const average = (list: unknown[]): number =>
  list.length === 0 ? 0 : sum(numbers(list, 'average')) / list.length

/** One object out of several. Of two fields with one name, the first stands. */
function fillIn(objects: unknown[]): Fields {
  const fields = new Map<string, unknown>()
  for (const [key, value] of objects.filter(isObject).flatMap((one) => Object.entries(one))) {
    if (!fields.has(key)) fields.set(key, value)
  }
  return Object.fromEntries(fields)
}

/** Fills each object in from its partner. Of two pairs with one field, the last stands. */
function mergePairs(list: unknown[], other: unknown[], length: number): Fields {
  return Object.fromEntries(Array.from({length}, (_, at) => Object.entries(fillIn([list[at], other[at]]))).flat())
}

function renameKeys(list: unknown[], ...names: string[]): unknown[] {
  if (names.length === 0 || names.length % 2 !== 0) {
    throw new ExtensionError('renameKeys(): expected an even amount of args: from1, to1 [, from2, to2, ...]')
  }
  return list.map((value) => {
    if (!isObject(value)) return value
    const fields = new Map(Object.entries(value))
    for (let at = 0; at < names.length; at += 2) {
      const [from, to] = names.slice(at) as [string, string]
      if (fields.has(from)) fields.set(to, fields.get(from)).delete(from)
    }
    return Object.fromEntries(fields)
  })
}

export const ARRAYS: Extensions<unknown[]> = {
  ...COLLECTIONS,
  first: (list) => list[0],
  last: (list) => list.at(-1),
  randomItem: (list) => list[Math.floor(Math.random() * list.length)],
  append: (list, ...values: unknown[]) => [...list, ...values],
  reverse: (list) => list.toReversed(),
  compact: (list) =>
    list.filter((value) => !isBlank(value)).map((value) => (isObject(value) ? compactFields(value) : value)),
  chunk(list, size: unknown) {
    if (typeof size !== 'number' || !(size > 0))
      throw new ExtensionError('chunk(): expected non-zero numeric arg, e.g. .chunk(5)')
    return Array.from({length: Math.ceil(list.length / size)}, (_, at) => list.slice(at * size, (at + 1) * size))
  },

  sum: (list) => sum(numbers(list, 'sum')),
  average,
  min: (list) => numbers(list, 'min').reduce((least, value) => Math.min(least, value), Number.POSITIVE_INFINITY),
  max: (list) => numbers(list, 'max').reduce((most, value) => Math.max(most, value), Number.NEGATIVE_INFINITY),

  unique,
  removeDuplicates: unique,
  union: (list, other: unknown) => unique([...list, ...listArgument(other, 'union')]),
  difference: (list, other: unknown) => compared(list, listArgument(other, 'difference'), false),
  intersection: (list, other: unknown) => compared(list, listArgument(other, 'intersection'), true),

  renameKeys,
  pluck(list, ...names: string[]) {
    if (names.length === 0) return list
    const rows = list
      .filter(isObject)
      .map((one) => Object.keys(one).flatMap((key) => (names.includes(key) ? [one[key]] : [])))
    return rows.filter((row) => row.length > 0).map((row) => (row.length === 1 ? row[0] : row))
  },
  smartJoin(list, keyField: unknown, valueField: unknown) {
    if (typeof keyField !== 'string' || typeof valueField !== 'string') {
      throw new ExtensionError('smartJoin(): expected two string args, e.g. .smartJoin("name", "value")')
    }
    const complete = list.filter(isObject).filter((one) => keyField in one && valueField in one)
    return Object.fromEntries(complete.map((one) => [one[keyField], one[valueField]]))
  },
  merge(list, other?: unknown) {
    if (other === undefined) return fillIn(list)
    const partners = listArgument(other, 'merge')
    return mergePairs(list, partners, Math.min(list.length, partners.length))
  },
  mergeIntoObject(list, other: unknown) {
    const partners = listArgument(other, 'mergeIntoObject')
    return mergePairs(list, partners, Math.max(list.length, partners.length))
  },
}
