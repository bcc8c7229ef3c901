import mime from 'mime-types'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {pairWithAll} from '../../engine/lineage.js'
import type {NodeContext} from '../../engine/node-type.js'
import {encodeFile} from '../../outbound/charsets/files.js'
import type {Json} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {blaming} from '../shared/blame.js'
import {CONVERT} from '../shared/convert.js'
import {mapItemsAsync, tolerate} from '../shared/each-item.js'
import {getField} from '../shared/fields.js'
import {flag, missing, text} from '../shared/parameters.js'
import {calendarEvent} from './calendar-event.js'
import {delimiter} from './tables/delimiter.js'
import {type Grid, gridOf} from './tables/grid.js'
import type {SheetFormat} from './tables/write-sheet.js'

const parameters = z.object({
  ...calendarEvent.shape,
  operation: z
    .enum(['csv', 'html', 'ods', 'rtf', 'xls', 'xlsx', 'toJson', 'toText', 'toBinary', 'iCal'])
    .default('csv'),
  mode: z.enum(['once', 'each']).default('once'),
  sourceProperty: text(),
  binaryPropertyName: text('data'),
  options: z
    .object({
      fileName: text(),
      mimeType: text(),
      compression: flag(false),
      delimiter,
      headerRow: flag(true),
      sheetName: text('Sheet'),
      encoding: z.string().optional(),
      addBOM: flag(false),
      dataIsBase64: flag(true),
      format: flag(false),
    })
    .prefault({}),
})

type Parameters = z.output<typeof parameters>
type Context = NodeContext<Parameters>

/** What browsers and many APIs put before base64. Decoded with the rest, it would ruin the file. */
const DATA_URL = /^data:([^;,]*)(?:;[^;,]*)*;base64,/i

interface NewFile {
  readonly content: Buffer
  readonly usualName?: string
  /** Left out when the file's name or content should decide. */
  readonly mimeType?: string
}

type TableFormat = SheetFormat | 'csv' | 'rtf'

export const convertToFile = defineNode({
  type: 'n8n-nodes-base.convertToFile',
  versions: [1, 1.1],
  parameters,
  issues: (node) => (/^to(Text|Binary)$/.test(`${node.parameters.operation}`) ? missing(node, 'sourceProperty') : []),
  async run(context) {
    const {operation, mode} = context.parameters.forItem(0)
    if (operation === 'iCal') return {outputs: [await mapItemsAsync(context, (_, index) => storeEvent(context, index))]}
    const isPerItem = operation === 'toText' || operation === 'toBinary' || (operation === 'toJson' && mode === 'each')
    if (!isPerItem)
      return {outputs: [[{...(await convertAll(context, operation)), pairedItem: pairWithAll([context.items])}]]}
    const items = await mapItemsAsync(context, (item, index) => {
      const given = context.parameters.forItem(index)
      return store(context, given, fileOfItem(item, given, context.node.typeVersion))
    })
    return {outputs: [items]}
  },
})

async function convertAll(context: Context, format: TableFormat | 'toJson'): Promise<Item> {
  const given = context.parameters.forItem(0)
  const rows = context.items.map(({json}) => json)
  try {
    const {options} = given
    if (format === 'toJson') return await store(context, given, jsonFile(rows, given))
    const content = await blaming('options', () => writeTable(gridOf(rows, options.headerRow), format, options))
    return await store(context, given, {content, usualName: `File.${format}`})
  } catch (error) {
    return {json: {error: tolerate(context, error, 0).message}}
  }
}

async function storeEvent(context: Context, index: number): Promise<Item> {
  const given = context.parameters.forItem(index)
  const content = (await import('./write-calendar.js')).writeCalendar(given, context.host.execution.timezone)
  const usualName = given.additionalFields.fileName || 'event.ics'
  return store(context, given, {content, usualName, mimeType: 'text/calendar'})
}

async function writeTable(grid: Grid, format: TableFormat, options: Parameters['options']): Promise<Buffer> {
  if (format === 'csv') return (await import('./tables/write-csv.js')).writeCsv(grid, options.delimiter || ',')
  if (format === 'rtf') return (await import('./tables/rtf.js')).writeRtf(grid)
  return (await import('./tables/write-sheet.js')).writeSheet(grid, format, options)
}

function jsonFile(value: Json, {options}: Parameters): NewFile {
  const content = encodeFile(JSON.stringify(value, null, options.format ? 2 : 0), options)
  return {content, usualName: 'file.json', mimeType: 'application/json'}
}

function fileOfItem({json}: Item, given: Parameters, version: number): NewFile {
  const {operation, sourceProperty, options} = given
  if (operation === 'toJson') return jsonFile(json, given)
  const value = getField(json, sourceProperty)
  const fail = (problem: string): never => {
    throw new NodeOperationError(`The value in "${sourceProperty}" ${problem}`, {parameter: 'sourceProperty'})
  }
  if (value === undefined) return fail('is not set')
  const typeOfValue = typeof value === 'object' ? 'application/json' : undefined
  const asText = (): Buffer => encodeFile(CONVERT.string(value), options)
  if (operation === 'toText') return {content: asText(), usualName: 'file.txt', mimeType: typeOfValue ?? 'text/plain'}
  if (version === 1 && !options.dataIsBase64) return {content: asText(), mimeType: options.mimeType || typeOfValue}
  if (typeof value !== 'string') return fail('is not text in base64')
  const [prefix = '', typeInUrl] = DATA_URL.exec(value) ?? []
  return {content: Buffer.from(value.slice(prefix.length), 'base64'), mimeType: options.mimeType || typeInUrl}
}

async function store({host}: Context, given: Parameters, {content, usualName, ...file}: NewFile): Promise<Item> {
  const chosenName = given.options.fileName || usualName
  const known = file.mimeType || (chosenName && mime.lookup(chosenName))
  const sniffed = known ? undefined : await (await import('file-type')).fileTypeFromBuffer(content)
  const mimeType = known || sniffed?.mime || 'text/plain'
  const extension = known ? mime.extension(known) || undefined : sniffed?.ext
  const fileName = chosenName ?? (extension ? `file.${extension}` : 'file')
  const binary = await host.files.write(content, {fileName, mimeType})
  // A file of no known type is called text, but is given no extension for that.
  const fileExtension = fileName.includes('.') ? binary.fileExtension : extension
  return {json: {}, binary: {[given.binaryPropertyName]: {...binary, fileExtension}}}
}
