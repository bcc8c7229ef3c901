import xml2js from 'xml2js'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import {defineNode} from '../define-node.js'
import {blaming} from '../shared/blame.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {getField} from '../shared/fields.js'
import {flag, text} from '../shared/parameters.js'

const parameters = z.object({
  mode: z.enum(['jsonToxml', 'xmlToJson']).default('xmlToJson'),
  dataPropertyName: text('data'),
  options: z
    .object({
      attrkey: text('$'),
      charkey: text('_'),
      allowSurrogateChars: flag(false),
      cdata: flag(false),
      headless: flag(false),
      rootName: text('root'),
      explicitArray: flag(false),
      explicitRoot: flag(true),
      ignoreAttrs: flag(false),
      mergeAttrs: flag(true),
      normalize: flag(false),
      normalizeTags: flag(false),
      trim: flag(false),
    })
    .prefault({}),
})

type Parameters = z.output<typeof parameters>

const RESERVED_NAMES = new Set(['__proto__', 'constructor', 'prototype'])

export const xml = defineNode({
  type: 'n8n-nodes-base.xml',
  versions: [1],
  readsParametersOnce: true,
  parameters,
  async run(context) {
    const given = context.parameters.forItem(0)
    const convert = given.mode === 'xmlToJson' ? fromXml : toXml
    const items = await mapItemsAsync(context, async (item) => ({
      json: await blaming('dataPropertyName', () => convert(item.json, given)),
    }))
    return {outputs: [items]}
  },
})

async function toXml(json: JsonObject, {dataPropertyName, options}: Parameters): Promise<JsonObject> {
  return {[dataPropertyName]: new xml2js.Builder(options).buildObject(json)}
}

/** The parser knows only the standard entities: one that a document declares is an error, and never expands. */
async function fromXml(json: JsonObject, {dataPropertyName: name, options}: Parameters): Promise<JsonObject> {
  const source = getField(json, name, false)
  if (typeof source !== 'string') throw new NodeOperationError(`The item has no XML text in the field '${name}'`)
  const parser = new xml2js.Parser({...options, tagNameProcessors: [safeName], attrNameProcessors: [safeName]})
  const parsed: unknown = await parser.parseStringPromise(source)
  // The parser can put an inherited function beside an element such as `toString`, so only plain data is kept.
  if (isJsonObject(parsed)) return JSON.parse(JSON.stringify(parsed))
  throw new NodeOperationError(`The XML in the field '${name}' has no elements to make fields of`)
}

function safeName(name: string): string {
  return RESERVED_NAMES.has(name) ? `sanitized_${name}` : name
}
