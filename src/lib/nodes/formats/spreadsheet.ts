import {read, utils, type WorkSheet, write} from '@e965/xlsx'
import {unzipSync, zipSync} from 'fflate'
import {NodeOperationError} from '../../engine/errors.js'
import type {Json, JsonObject} from '../../support/json.js'
import {flatten} from '../shared/flatten.js'

export const MAX_UNPACKED_BYTES = 256 * 2 ** 20
export const MAX_CELLS = 50_000_000

export interface WriteOptions {
  readonly compression: boolean
  readonly delimiter: string
  readonly headerRow: boolean
  readonly sheetName: string
}

export interface ReadOptions {
  readonly headerRow: boolean
  readonly includeEmptyCells: boolean
  readonly rawData: boolean
  readonly readAsString: boolean
  readonly range?: string
  readonly sheetName?: string
}

export type SheetFormat = 'csv' | 'html' | 'ods' | 'xls' | 'xlsx'

export function writeSheet(rows: readonly JsonObject[], format: SheetFormat, options: WriteOptions): Buffer {
  const flat = rows.map((row) => Object.fromEntries(flatten(row)))
  const sheet = utils.json_to_sheet(flat, {skipHeader: !options.headerRow})
  const name = (format !== 'csv' && format !== 'html' && options.sheetName) || 'Sheet'
  const book = {SheetNames: [name], Sheets: {[name]: sheet}}
  const separator = format === 'csv' ? {FS: options.delimiter || ','} : {}
  return write(book, {bookType: format, type: 'buffer', compression: options.compression, ...separator})
}

/** The rows of one sheet: objects by column name, or lists when there is no header row. */
export function readSheet(file: Buffer, options: ReadOptions): (JsonObject | Json[])[] {
  const content = isZip(file) ? unpacked(file) : file
  const source = options.readAsString ? content.toString('binary') : content
  const book = read(source, {raw: options.rawData, type: options.readAsString ? 'binary' : 'buffer'})
  const name = options.sheetName || book.SheetNames[0] || ''
  const sheet = book.SheetNames.includes(name) ? book.Sheets[name] : undefined
  if (!sheet) {
    const message = `The file has no sheet '${name}'. It has: ${book.SheetNames.join(', ')}`
    throw new NodeOperationError(message, {parameter: 'options.sheetName'})
  }

  const firstRow = /^\d+$/.test(options.range ?? '') ? Number(options.range) : undefined
  const area = utils.decode_range((firstRow === undefined && options.range) || sheet['!ref'] || 'A1')
  if ((area.e.r - area.s.r + 1) * (area.e.c - area.s.c + 1) > MAX_CELLS) {
    const message = `The sheet spans more than ${MAX_CELLS} cells. Choose a part of it with the Range option`
    throw new NodeOperationError(message, {parameter: 'options.range'})
  }
  if (options.headerRow) shieldHeadings(sheet, firstRow ?? area.s.r, area.s.c, area.e.c)
  const rows = utils.sheet_to_json<JsonObject | Json[]>(sheet, {
    range: firstRow ?? (options.range || undefined),
    header: options.headerRow ? undefined : 1,
    defval: options.includeEmptyCells ? '' : undefined,
  })
  return rows.map((row) => (Array.isArray(row) ? Array.from(row, plainCell) : withPlainCells(row)))
}

function isZip(file: Buffer): boolean {
  return file.toString('latin1', 0, 2) === 'PK' && (file[2] ?? 0) < 9
}

/**
 * SheetJS inflates without limit, so it gets the archive repacked with no compression.
 * fflate gives an entry only the room that it declares, which makes the declared sizes a firm bound.
 */
function unpacked(file: Buffer): Buffer {
  let packedBytes = 0
  let unpackedBytes = 0
  const entries = unzipSync(file, {
    filter({size, originalSize}) {
      packedBytes += size
      unpackedBytes += originalSize
      if (packedBytes <= file.length && unpackedBytes <= MAX_UNPACKED_BYTES) return true
      throw new NodeOperationError(`The spreadsheet unpacks to more than ${MAX_UNPACKED_BYTES / 2 ** 20} MiB`)
    },
  })
  const {buffer, byteOffset, byteLength} = zipSync(entries, {level: 0})
  return Buffer.from(buffer, byteOffset, byteLength)
}

const SHIELD = '\0'

/** SheetJS loses a column that is named like something every object inherits, such as `__proto__`. */
function shieldHeadings(sheet: WorkSheet, row: number, firstColumn: number, lastColumn: number): void {
  for (let column = firstColumn; column <= lastColumn; column++) {
    const address = utils.encode_cell({r: row, c: column})
    const heading: unknown = sheet[address]?.v
    if (typeof heading === 'string' && heading in Object.prototype) sheet[address] = {t: 's', v: SHIELD + heading}
  }
}

function withPlainCells(row: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(row).map(([name, cell]) => [name.replace(SHIELD, ''), plainCell(cell)]))
}

function plainCell(cell: unknown): Json {
  return cell instanceof Date ? cell.toJSON() : ((cell ?? null) as Json)
}
