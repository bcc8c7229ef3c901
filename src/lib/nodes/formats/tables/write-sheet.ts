import {type CellObject, utils, write} from '@e965/xlsx'
import {NodeOperationError} from '../../../engine/errors.js'
import type {Grid} from './grid.js'

export type SheetFormat = 'html' | 'ods' | 'xls' | 'xlsx'

export interface WriteOptions {
  readonly compression: boolean
  readonly sheetName: string
}

interface Capacity {
  readonly rows: number
  readonly columns: number
  readonly characters: number
}

/**
 * What each format holds. Past that, SheetJS drops cells in silence, or writes a file that Excel cuts short.
 * For XLS it never ends if one text is longer than a record of 8,224 bytes.
 */
const CAPACITY: Partial<Record<SheetFormat, Capacity>> = {
  xls: {rows: 65_536, columns: 256, characters: 4110},
  xlsx: {rows: 1_048_576, columns: 16_384, characters: 32_767},
}

export function writeSheet(grid: Grid, format: SheetFormat, options: WriteOptions): Buffer {
  const capacity = CAPACITY[format]
  const limit = capacity && exceededLimit(grid, capacity)
  if (limit) {
    const message = `An ${format.toUpperCase()} file holds at most ${limit}. Convert to CSV or ODS instead`
    throw new NodeOperationError(message, {parameter: 'operation'})
  }
  const cells = format === 'html' ? grid.map((row) => row.map(withEveryDigit)) : grid
  const sheet = utils.aoa_to_sheet(cells, {sheetStubs: true})
  const name = (format !== 'html' && options.sheetName) || 'Sheet'
  // Outside its table of shared strings, XLS cuts text at 255 characters.
  const settings = {bookType: format, bookSST: format === 'xls', compression: options.compression}
  return write({SheetNames: [name], Sheets: {[name]: sheet}}, {...settings, type: 'buffer'})
}

function exceededLimit(grid: Grid, {rows, columns, characters}: Capacity): string | undefined {
  if (grid.length > rows) return `${rows} rows`
  if ((grid[0]?.length ?? 0) > columns) return `${columns} columns`
  const row = grid.findIndex((cells) => cells.some((cell) => typeof cell === 'string' && cell.length > characters))
  return row < 0 ? undefined : `${characters} characters in a cell, and row ${row + 1} has more`
}

/** A page shows a cell's text, which SheetJS would round to 11 characters. */
function withEveryDigit<Cell>(cell: Cell): Cell | CellObject {
  return typeof cell === 'number' ? {t: 'n', v: cell, w: String(cell)} : cell
}
