import {createRequire} from 'node:module'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'

const require = createRequire(import.meta.url)

/** qs drops the parameters beyond its limit in silence, and Node already bounds the length of a URL. */
const OPTIONS = {allowPrototypes: true, allowSparse: true, arrayLimit: 1000, parameterLimit: Number.POSITIVE_INFINITY}
/** As in n8n, a list with gaps is closed up while its numbers are this low. */
const MAX_LENGTH_WITH_GAPS = 20

export function parseQuery(search: string): JsonObject {
  const query = (require('qs') as typeof import('qs')).parse(search, OPTIONS) as JsonObject
  return /\[|%5b/i.test(search) ? (withoutGaps(query) as JsonObject) : query
}

/** The number in `amount[412]=3` is a key, such as an id, which a list would lose. */
function withoutGaps(value: Json | undefined): Json | undefined {
  if (!Array.isArray(value) && !isJsonObject(value)) return value
  const entries = Object.entries(value).map(([key, each]) => [key, withoutGaps(each) ?? null] as const)
  const isList = Array.isArray(value) && (value.length === entries.length || value.length <= MAX_LENGTH_WITH_GAPS)
  return isList ? entries.map(([, each]) => each) : Object.fromEntries(entries)
}
