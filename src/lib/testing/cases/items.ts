import {readFile} from 'node:fs/promises'
import {basename, resolve} from 'node:path'
import type {Files} from '../../engine/host.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import {refuseUnreadable} from '../../support/json-file.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {CaseFault} from '../fault.js'
import type {Items} from '../types.js'

const ITEM_KEYS = new Set(['json', 'binary', 'pairedItem', 'error'])

/** Whether a test has written a whole item, rather than only its data. */
export function isWholeItem(written: JsonObject): written is JsonObject & {json: JsonObject} {
  return isJsonObject(written.json) && Object.keys(written).every((key) => ITEM_KEYS.has(key))
}

/** An item's data as a test must write it. */
export function writtenData(json: JsonObject): JsonObject {
  return isWholeItem(json) ? {json} : json
}

/** Headers as a server hands them on. */
export function lowerCased(headers: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]))
}

/** Makes items of what a test has written. A file's path starts at `folder`. */
export async function readItems(written: Items, files: Files, folder: string): Promise<Item[]> {
  const items: Item[] = []
  for (const each of written) {
    const item = isWholeItem(each) ? ({...each} as object as Item) : {json: each}
    if (item.binary) {
      const fields = Object.entries(item.binary).map(async ([key, file]) => [key, await binaryOf(file, files, folder)])
      item.binary = Object.fromEntries(await Promise.all(fields))
    }
    items.push(item)
  }
  return items
}

async function binaryOf(written: unknown, files: Files, folder: string): Promise<BinaryData> {
  const {file, text, data, ...description} = Object(written) as Partial<BinaryData & {file: string; text: string}>
  if (typeof text === 'string') return files.write(Buffer.from(text), description)
  if (typeof file === 'string') {
    const content = await readFile(resolve(folder, file)).catch((error) => refuseUnreadable(file, error))
    return files.write(content, {fileName: basename(file), ...description})
  }
  if (typeof data !== 'string') {
    throw new CaseFault('invalid-test', 'Binary data needs a "file", a "text", or "data" in base64.')
  }
  // What an execution has stored is complete, and may be only a reference.
  return description.fileSize ? (written as BinaryData) : files.write(Buffer.from(data, 'base64'), description)
}
