import {buffer} from 'node:stream/consumers'
import {Flags} from '@oclif/core'
import {BatonError, messageOf} from '../../support/errors.js'
import {isDeeperThan, isJsonObject, type JsonObject} from '../../support/json.js'
import {decodeText, parseJson, readJsonFile} from '../../support/json-file.js'

/** Below the API's limit, so that whatever is accepted here is accepted there. */
const MAX_DEPTH = 250

export const inputFlag = Flags.string({
  summary: 'The input: JSON, @FILE, or - for standard input. An object is one item, and an array is several.',
  helpValue: 'JSON|@FILE|-',
})

export function sourceOf(given: string): string {
  return given === '-' ? 'Standard input' : given.startsWith('@') ? given.slice(1) : '--input'
}

export async function readInput(given: string | undefined): Promise<JsonObject[] | undefined> {
  if (given === undefined) return undefined
  const source = sourceOf(given)
  try {
    if (given.startsWith('@')) return itemsIn(await readJsonFile(source), source)
    const text = given === '-' ? decodeText(await buffer(process.stdin), source) : given
    return itemsIn(await parseJson(text, source), source)
  } catch (cause) {
    throw wrongInput(cause)
  }
}

export function itemsIn(value: unknown, place: string): JsonObject[] {
  const items: unknown[] = [value].flat()
  if (!items.every(isJsonObject)) throw wrongInput(`${place}: it must be an object or an array of objects`)
  if (isDeeperThan(items, MAX_DEPTH)) throw wrongInput(`${place}: it is nested more than ${MAX_DEPTH} levels deep`)
  return items
}

export function wrongInput(cause: unknown): BatonError {
  return new BatonError('usage', 'wrong-input', messageOf(cause), {cause})
}
