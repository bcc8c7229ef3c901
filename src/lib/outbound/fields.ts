// How the names and values that an author lists become the fields of a query, of headers or of a body.
import toPath from 'lodash-es/toPath.js'
import {NodeOperationError} from '../engine/errors.js'
import {copyFields, isJsonObject, parseJson, setOwn} from '../support/json.js'
import type {Headers} from './headers.js'
import {asText, type Fields} from './payloads.js'

/** A longer number in a path is taken for a key, such as an id: as a place it would need a list of that length. */
const PLACE_IN_LIST = /^(0|[1-9]\d{0,3})$/

export type Pairs = readonly {readonly name: string; readonly value: unknown}[]
export type Gather = (pairs: Pairs) => Fields

const named = (pairs: Pairs): Pairs => pairs.filter(({name}) => name)

export const lastOfEachName: Gather = (pairs) => Object.fromEntries(named(pairs).map(({name, value}) => [name, value]))

/** The values of a name that is repeated become a list. */
export const allOfEachName: Gather = (pairs) => {
  const fields = new Map<string, unknown>()
  for (const {name, value} of named(pairs))
    fields.set(name, fields.has(name) ? [fields.get(name), value].flat() : value)
  return Object.fromEntries(fields)
}

/** A name such as `lines[0].sku` is a path. */
export const byPath: Gather = (pairs) =>
  named(pairs).reduce<Fields>((fields, {name, value}) => withValue(fields, toPath(name), value) as Fields, {})

/** It copies what it changes, as a value may be part of an item. */
function withValue(holder: unknown, [key, ...rest]: readonly string[], value: unknown): unknown {
  if (key === undefined) return value
  if (PLACE_IN_LIST.test(key) && !isJsonObject(holder)) {
    const list: unknown[] = Array.isArray(holder) ? [...holder] : []
    list[Number(key)] = withValue(list[Number(key)], rest, value)
    return list
  }
  const fields = copyFields((typeof holder === 'object' && holder ? holder : {}) as Record<string, unknown>)
  setOwn(fields, key, withValue(Object.hasOwn(fields, key) ? fields[key] : undefined, rest, value))
  return fields
}

export function fieldsOfJson(json: unknown, parameter: string): Fields {
  const value = jsonOf(json, parameter) ?? {}
  if (isJsonObject(value)) return value
  if (Array.isArray(value) && value.length === 0) return {}
  throw new NodeOperationError('The JSON parameter must be an object', {parameter})
}

export function jsonOf(value: unknown, parameter: string): unknown {
  if (typeof value !== 'string') return value
  const parsed = parseJson(value)
  if (parsed === undefined && value.trim())
    throw new NodeOperationError('JSON parameter needs to be valid JSON', {parameter})
  return parsed
}

export function asHeaders(fields: Fields, inLowerCase = true): Headers {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined && value !== null)
  return Object.fromEntries(
    given.map(([name, value]) => [inLowerCase ? name.toLowerCase() : name, [value].flat().map(asText).join(', ')]),
  )
}
