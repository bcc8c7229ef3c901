import isPlainObject from 'lodash-es/isPlainObject.js'
import {z} from 'zod'
import {type Json, type JsonObject, setOwn} from '../../support/json.js'
import type {Item, PairedItem} from '../../workflow/items.js'
import {flag} from '../shared/parameters.js'

/** What to do when the items that are combined have a field of the same name. */
export const clashHandling = z
  .object({
    values: z
      .object({
        resolveClash: z.string().default(''),
        mergeMode: z.enum(['deepMerge', 'shallowMerge']).default('deepMerge'),
        overrideEmpty: flag(false),
      })
      .prefault({}),
  })
  .prefault({})

export type Clash = z.output<typeof clashHandling>['values']
type Blend = Pick<Clash, 'mergeMode' | 'overrideEmpty'>
type Value = Json | undefined

/** One item out of several, of which the later ones win. */
export function combine(items: readonly Item[], clash: Blend): Item {
  const json: JsonObject = {}
  let binary: Item['binary']
  for (const item of items) {
    overlay(json, item.json, clash)
    if (item.binary) binary = {...binary, ...item.binary}
  }
  const pairedItem = items.map((item) => item.pairedItem as PairedItem)
  return binary ? {json, binary, pairedItem} : {json, pairedItem}
}

/** The item with `_1`, `_2` and so on after each field's name, by its input. */
export function withSuffix(item: Item, input: number): Item {
  const entries = Object.entries(item.json).map(([name, value]) => [`${name}_${input + 1}`, value])
  return {...item, json: Object.fromEntries(entries)}
}

export function withSuffixes(items: readonly Item[], input: number): readonly Item[] {
  return items.map((item) => withSuffix(item, input))
}

/** Changes `target` only at its top level, since what lies below is shared with other items. */
function overlay(target: JsonObject, source: JsonObject, clash: Blend): void {
  for (const key of Object.keys(source)) {
    setOwn(target, key, Object.hasOwn(target, key) ? resolve(target[key], source[key], clash) : source[key])
  }
}

function resolve(earlier: Value, later: Value, clash: Blend): Value {
  if (clash.overrideEmpty && earlier !== undefined && (later === undefined || later === null || later === '')) {
    return earlier
  }
  if (clash.mergeMode === 'shallowMerge') return later
  if (later === undefined) return earlier
  const areLists = Array.isArray(earlier) && Array.isArray(later)
  if (!areLists && !(isPlainObject(earlier) && isPlainObject(later))) return later
  const merged = (areLists ? [...earlier] : {...(earlier as JsonObject)}) as JsonObject
  overlay(merged, later as JsonObject, clash)
  return merged
}
