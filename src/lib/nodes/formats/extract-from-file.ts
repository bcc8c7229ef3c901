import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {decodeFile} from '../../outbound/charsets/files.js'
import {messageOf} from '../../support/errors.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {blaming} from '../shared/blame.js'
import {mapItemsAsync} from '../shared/each-item.js'
import {setField} from '../shared/fields.js'
import {fileOf} from '../shared/item-file.js'
import {flag, text} from '../shared/parameters.js'
import {delimiter} from './tables/delimiter.js'

const skipping = z.object({enabled: flag(false), maxSkippedRecords: z.coerce.number().default(-1)})

const parameters = z.object({
  operation: z
    .enum(['csv', 'html', 'ods', 'rtf', 'xls', 'xlsx', 'pdf', 'fromIcs', 'fromJson', 'text', 'xml', 'binaryToPropery'])
    .default('csv'),
  binaryPropertyName: text('data'),
  destinationKey: text('data'),
  options: z
    .object({
      encoding: z.string().optional(),
      stripBOM: flag(true),
      keepSource: z.enum(['json', 'binary', 'both']).optional(),
      headerRow: flag(true),
      includeEmptyCells: flag(false),
      delimiter,
      enableBOM: z.coerce.boolean().optional(),
      relaxQuotes: flag(false),
      maxRowCount: z.coerce.number().default(-1),
      fromLine: z.coerce.number().default(0),
      skipRecordsWithErrors: z.object({value: skipping.prefault({})}).prefault({}),
      range: text(),
      sheetName: text(),
      rawData: flag(false),
      readAsString: flag(false),
      joinPages: flag(true),
      maxPages: z.coerce.number().default(0),
      password: text(),
    })
    .prefault({}),
})

type Parameters = z.output<typeof parameters>

export const extractFromFile = defineNode({
  type: 'n8n-nodes-base.extractFromFile',
  versions: [1, 1.1],
  parameters,
  async run(context) {
    const items = await mapItemsAsync(context, async (item, index) => {
      const given = context.parameters.forItem(index)
      const file = await context.host.files.read(fileOf(item, given.binaryPropertyName))
      return blaming('binaryPropertyName', () => extract(file, item, given, context.node.typeVersion))
    })
    return {outputs: [items]}
  },
})

async function extract(file: Buffer, item: Item, given: Parameters, version: number): Promise<Item | Item[]> {
  const {operation, options} = given
  switch (operation) {
    case 'csv':
      return (await import('./tables/read-csv.js')).readCsv(file, options, version).map((row) => itemOfRow(row, given))
    case 'html':
    case 'ods':
    case 'rtf':
    case 'xls':
    case 'xlsx':
      return (await rowsOfSheet(file, given)).map((row) => itemOfRow(row, given))
    case 'pdf': {
      const kept = keptOf(item, given)
      return {...kept, json: {...kept.json, ...(await (await import('./pdf.js')).readPdf(file, options))}}
    }
    default: {
      const kept = keptOf(item, given)
      setField(kept.json, given.destinationKey, await contentOf(file, given))
      return kept
    }
  }
}

async function rowsOfSheet(file: Buffer, {operation, options}: Parameters): Promise<(JsonObject | Json[])[]> {
  const {openPage, openWorkbook} = await import('./tables/workbook.js')
  const {readFirstTable, readSheet} = await import('./tables/read-sheet.js')
  if (operation === 'rtf') return readSheet((await import('./tables/rtf.js')).openRtf(file), options)
  if (operation === 'html') return readFirstTable(await openPage(file, options), options)
  return readSheet(openWorkbook(file, options), options)
}

function itemOfRow(row: JsonObject | Json[], {options}: Parameters): Item {
  return {json: options.headerRow ? (row as JsonObject) : {row}}
}

async function contentOf(file: Buffer, {operation, options}: Parameters): Promise<Json> {
  if (operation === 'binaryToPropery') return file.toString('base64')
  const content = await decodeFile(file, options)
  if (operation === 'fromIcs') return (await import('./read-calendar.js')).readCalendar(content)
  if (operation !== 'fromJson') return content
  try {
    return content === '' ? {} : JSON.parse(content)
  } catch (cause) {
    throw new NodeOperationError(`The file is not JSON: ${messageOf(cause)}`, {cause})
  }
}

/** What stays of the input item. Its other files always do. */
function keptOf({json, binary = {}}: Item, {binaryPropertyName, options: {keepSource}}: Parameters): Item {
  const keepsFile = keepSource === 'binary' || keepSource === 'both'
  const files = Object.entries(binary).filter(([name]) => keepsFile || name !== binaryPropertyName)
  const kept: Item = {json: keepSource === 'json' || keepSource === 'both' ? {...json} : {}}
  return files.length > 0 ? {...kept, binary: Object.fromEntries(files)} : kept
}
