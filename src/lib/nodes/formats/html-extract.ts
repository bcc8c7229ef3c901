import type {Cheerio, CheerioAPI} from 'cheerio'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {type JsonObject, setOwn} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {blaming} from '../shared/blame.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {getField} from '../shared/fields.js'
import {fileOf} from '../shared/item-file.js'
import {flag, listOf, names, text} from '../shared/parameters.js'

const valueShape = {
  key: text(),
  cssSelector: text(),
  returnValue: z.enum(['attribute', 'html', 'text', 'value']).default('text'),
  attribute: text(),
  skipSelectors: names(),
  returnArray: flag(false),
}

export const extractionShape = {
  sourceData: z.enum(['binary', 'json']).default('json'),
  dataPropertyName: text('data'),
  extractionValues: z.object({values: listOf(valueShape)}).prefault({values: [{}]}),
}

type Wanted = z.output<z.ZodObject<typeof valueShape>>
type Parameters = z.output<z.ZodObject<typeof extractionShape>> & {
  options: {trimValues: boolean; cleanUpText?: boolean}
}
type Selection = ReturnType<CheerioAPI> extends Cheerio<infer Node> ? Cheerio<Node> : never

/** The points in which HTML Extract and the versions of HTML differ. */
export interface ExtractionStyle {
  readonly dotNotation: boolean
  textOf(selection: Selection, wanted: Wanted): string | undefined
}

export const htmlExtract = defineNode({
  type: 'n8n-nodes-base.htmlExtract',
  versions: [1],
  parameters: z.object({...extractionShape, options: z.object({trimValues: flag(true)}).prefault({})}),
  run: (context) => extractHtml(context, {dotNotation: true, textOf: (selection) => selection.text()}),
})

export async function extractHtml(context: NodeContext<Parameters>, style: ExtractionStyle): Promise<NodeResult> {
  const {load} = await import('cheerio')
  const items = await mapItemsAsync(context, async (item, index) => {
    const given = context.parameters.forItem(index)
    const pages = await pagesOf(context, item, given, style)
    return pages.map((page) => ({json: blaming('extractionValues', () => extract(load(page), given, style))}))
  })
  return {outputs: [items]}
}

async function pagesOf(
  {host}: NodeContext<unknown>,
  item: Item,
  {sourceData, dataPropertyName: name}: Parameters,
  {dotNotation}: ExtractionStyle,
): Promise<string[]> {
  const parameter = 'dataPropertyName'
  if (sourceData === 'binary') return [(await host.files.read(fileOf(item, name, parameter))).toString()]
  const value = getField(item.json, name, dotNotation)
  if (value === undefined) throw new NodeOperationError(`No property named "${name}" exists!`, {parameter})
  const pages = Array.isArray(value) ? value : [value]
  if (pages.every((page) => typeof page === 'string')) return pages
  throw new NodeOperationError(`The field '${name}' must hold HTML as text`, {parameter})
}

function extract($: CheerioAPI, {extractionValues, options}: Parameters, style: ExtractionStyle): JsonObject {
  const json: JsonObject = {}
  for (const wanted of extractionValues.values) {
    const read = (selection: Selection): string | undefined => tidy(contentOf(selection, wanted, style), options)
    const found = $(wanted.cssSelector)
    const value = wanted.returnArray ? found.toArray().map((element) => read($(element)) ?? null) : read(found)
    setOwn(json, wanted.key, value)
  }
  return json
}

function contentOf(selection: Selection, wanted: Wanted, style: ExtractionStyle): string | undefined {
  switch (wanted.returnValue) {
    case 'attribute':
      return selection.attr(wanted.attribute)
    case 'html':
      return selection.html() || undefined
    case 'text':
      return style.textOf(selection, wanted)
    case 'value':
      return selection.val()?.toString()
  }
}

function tidy(content: string | undefined, {trimValues, cleanUpText}: Parameters['options']): string | undefined {
  if (!cleanUpText) return trimValues ? content?.trim() : content
  const oneLine = content?.trim().replace(/[\r\n]/g, '')
  return oneLine?.replace(/\s+/g, ' ')
}
