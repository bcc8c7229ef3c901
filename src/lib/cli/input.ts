import {readFile} from 'node:fs/promises'
import {buffer} from 'node:stream/consumers'
import {Flags} from '@oclif/core'
import {BatonError, messageOf} from '../support/errors.js'
import {isJsonObject, type JsonObject} from '../support/json.js'

export const inputFlag = Flags.string({
  summary: 'The input: JSON, @FILE, or - for standard input. An object is one item, and an array is several.',
  helpValue: 'JSON|@FILE|-',
})

export async function readInput(given: string | undefined): Promise<JsonObject[] | undefined> {
  if (given === undefined) return undefined
  const source = given === '-' ? 'Standard input' : given.startsWith('@') ? given.slice(1) : '--input'
  try {
    const bytes =
      given === '-' ? await buffer(process.stdin) : given.startsWith('@') ? await readFile(source) : undefined
    const items: unknown[] = [JSON.parse(bytes ? new TextDecoder().decode(bytes) : given)].flat()
    if (items.every(isJsonObject)) return items
    throw new Error('the input must be an object or an array of objects')
  } catch (cause) {
    throw new BatonError('usage', 'wrong-input', `${source}: ${messageOf(cause)}`, {cause})
  }
}
