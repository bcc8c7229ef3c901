import {type CellObject, type Range, utils, type WorkBook, type WorkSheet} from '@e965/xlsx'
import {NodeOperationError} from '../../../engine/errors.js'
import type {Json, JsonObject} from '../../../support/json.js'
import {isBlank, startsWithTitle, TOP_ROWS} from './top-rows.js'

const MAX_CELLS = 50_000_000

export interface SheetOptions {
  readonly headerRow: boolean
  readonly includeEmptyCells: boolean
  /** Cells such as `A2:D9`, or the number of rows to pass over. Empty when the author chose none. */
  readonly range: string
  readonly sheetName: string
}

/** The rows of one sheet: objects by column name, or lists when there is no header row. */
export function readSheet(book: WorkBook, options: SheetOptions): (JsonObject | Json[])[] {
  const sheet = sheetOf(book, options.sheetName)
  if (!sheet['!ref']) return []
  const range = areaOf(sheet, options)
  const defval = options.includeEmptyCells ? '' : undefined
  if (!options.headerRow) {
    return utils.sheet_to_json<Json[]>(sheet, {range, defval, header: 1}).map((row) => Array.from(row, plainCell))
  }
  if (!options.range) range.s.r = headerRowOf(sheet, range)
  shieldHeadings(sheet, range.s.r, range.s.c, range.e.c)
  const rows = utils.sheet_to_json<JsonObject>(sheet, {range, defval})
  return rows.filter((row) => !Object.values(row).every(isBlank)).map(withPlainCells)
}

/** The rows of a page's first table. The editor offers no Range here, so its first row is never taken for a title. */
export function readFirstTable(book: WorkBook, options: SheetOptions): (JsonObject | Json[])[] {
  return readSheet(book, {...options, sheetName: '', range: sheetOf(book, '')['!ref'] ?? ''})
}

function sheetOf({SheetNames: names, Sheets: sheets}: WorkBook, chosen: string): WorkSheet {
  const name = chosen || names[0] || ''
  if (!names.includes(name)) {
    const message = `The file has no sheet '${name}'. It has: ${names.join(', ')}`
    throw new NodeOperationError(message, {parameter: 'options.sheetName'})
  }
  // SheetJS leaves out a sheet that it fails to parse.
  const sheet = sheets[name]
  if (!sheet) throw new NodeOperationError(`The sheet '${name}' is damaged`)
  return sheet
}

function areaOf(sheet: WorkSheet, {range, headerRow}: SheetOptions): Range {
  const isRowCount = /^\d+$/.test(range)
  const area = range && !isRowCount ? chosenArea(sheet, range) : wholeArea(sheet)
  if (isRowCount) area.s.r = Number(range)
  // One cell would be a header with no rows, so it can only mean where the table starts.
  else if (range && headerRow && !range.includes(':')) area.e = wholeArea(sheet).e
  if ((area.e.r - area.s.r + 1) * (area.e.c - area.s.c + 1) > MAX_CELLS) {
    const message = `The sheet spans more than ${MAX_CELLS} cells. Choose a part of it with the Range option`
    throw new NodeOperationError(message, {parameter: 'options.range'})
  }
  return area
}

/** An end with no row, as in `A2:D` or `A:D`, reaches to the last row. */
function chosenArea(sheet: WorkSheet, range: string): Range {
  const cells = range.toUpperCase().replace(/[$\s]/g, '')
  if (!/^[A-Z]{1,3}(\d+|\d*:[A-Z]{1,3}\d*)$/.test(cells)) {
    const message = `The Range '${range}' is neither cells, such as A2:D9, nor a number of rows to pass over`
    throw new NodeOperationError(message, {parameter: 'options.range'})
  }
  const {s: start, e: end} = utils.decode_range(cells)
  return {s: {c: start.c, r: Math.max(start.r, 0)}, e: {c: end.c, r: end.r < 0 ? wholeArea(sheet).e.r : end.r}}
}

/** Some programs state a smaller area than their cells fill, and SheetJS believes them. */
function wholeArea(sheet: WorkSheet): Range {
  const area = utils.decode_range(sheet['!ref'] ?? 'A1')
  for (const address in sheet) {
    if (address.startsWith('!')) continue
    const {r, c} = utils.decode_cell(address)
    area.e.r = Math.max(area.e.r, r)
    area.e.c = Math.max(area.e.c, c)
  }
  return area
}

/** The first row that is not blank, unless that looks like a title. */
function headerRowOf(sheet: WorkSheet, {s: start, e: end}: Range): number {
  const top = new Map<number, unknown[]>()
  for (let r = start.r; r <= end.r && top.size < TOP_ROWS; r++) {
    const row: unknown[] = []
    for (let c = start.c; c <= end.c; c++) row.push(sheet[utils.encode_cell({r, c})]?.v)
    if (!row.every(isBlank)) top.set(r, row)
  }
  const [first = start.r] = top.keys()
  if (!startsWithTitle([...top.values()])) return first
  const message =
    `Row ${first + 1} of the sheet seems to be a title, not the header. ` +
    `Set the Range option to the number of rows above the header, which is ${first} if it is the header after all`
  throw new NodeOperationError(message, {parameter: 'options.range'})
}

const SHIELD = '\0'

/** SheetJS rounds a heading that is a long number, and loses one that every object inherits, such as `__proto__`. */
function shieldHeadings(sheet: WorkSheet, row: number, firstColumn: number, lastColumn: number): void {
  for (let column = firstColumn; column <= lastColumn; column++) {
    const address = utils.encode_cell({r: row, c: column})
    const {v: heading, w: shown = ''}: Partial<CellObject> = sheet[address] ?? {}
    if (typeof heading === 'number' && shown.includes('E+')) sheet[address] = {t: 's', v: `${heading}`}
    if (typeof heading === 'string' && heading in Object.prototype) sheet[address] = {t: 's', v: SHIELD + heading}
  }
}

function withPlainCells(row: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(row).map(([name, cell]) => [name.replace(SHIELD, ''), plainCell(cell)]))
}

function plainCell(cell: unknown): Json {
  return cell instanceof Date ? cell.toJSON() : ((cell ?? null) as Json)
}
