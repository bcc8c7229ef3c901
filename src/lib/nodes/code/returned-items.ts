import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {Item, PairedItem} from '../../workflow/items.js'

const ITEM_KEYS = new Set(['json', 'binary', 'pairedItem', 'error', 'index'])

function refuse(message: string, description: string, itemIndex?: number): never {
  throw new NodeOperationError(itemIndex === undefined ? message : `${message} [item ${itemIndex}]`, {
    itemIndex,
    description,
  })
}

/** The objects that code returned as its output: a list of them, or one. */
export function returnedObjects(value: Json | undefined): JsonObject[] {
  const list = Array.isArray(value) ? value : [value]
  if (list.every(isJsonObject)) return list
  return refuse("Code doesn't return items properly", 'Please return an array of objects, one for each item to output.')
}

/** Refuses an object that has both an item's keys and others, as it is unclear which is meant. */
export function checkItemKeys(objects: readonly JsonObject[]): void {
  if (!objects.some((object) => Object.keys(object).some((key) => ITEM_KEYS.has(key)))) return
  objects.forEach((object, index) => {
    const unknown = Object.keys(object).find((key) => !ITEM_KEYS.has(key))
    if (unknown === undefined) return
    refuse(
      `Unknown top-level item key: ${unknown}`,
      "Put the item's fields under `json`, as in { json: { … } }.",
      index,
    )
  })
}

/** Objects are items if they all have `json` or all have `binary`, and otherwise each is an item's `json`. */
export function toItems(objects: readonly JsonObject[], firstIndex = 0): Item[] {
  const key = ['json', 'binary'].find((name) => objects.some((object) => name in object))
  if (!key) return objects.map((json) => ({json}))
  if (!objects.every((object) => key in object)) refuse('Inconsistent item format', `Only some items have \`${key}\`.`)
  return objects.map((object, index) => toItem(object, firstIndex + index))
}

function toItem({json, binary, pairedItem, error, ...rest}: JsonObject, index: number): Item {
  const fields = json === undefined ? rest : json
  if (!isJsonObject(fields)) refuse("A 'json' property isn't an object", 'Every `json` key must hold an object.', index)
  const item: Item = {json: fields}
  if (binary !== undefined) item.binary = checkedBinary(binary, index)
  if (pairedItem !== undefined && isLineage(pairedItem)) item.pairedItem = pairedItem
  if (error) item.error = {name: 'Error', message: String(isJsonObject(error) ? error.message : error)}
  return item
}

export function checkedBinary(binary: unknown, index: number): Item['binary'] {
  if (isJsonObject(binary) && Object.values(binary).every(isJsonObject)) return binary as unknown as Item['binary']
  return refuse(
    "A 'binary' property isn't an object",
    'Every `binary` key must hold an object of binary fields.',
    index,
  )
}

function isLineage(value: unknown): value is PairedItem | PairedItem[] | number {
  return [value].flat().every((one) => typeof one === 'number' || isJsonObject(one))
}
