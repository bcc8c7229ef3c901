import {type CellObject, utils, write} from '@e965/xlsx'
import {NodeOperationError} from '../../../engine/errors.js'
import type {Grid} from './grid.js'

export type SheetFormat = 'html' | 'ods' | 'xls' | 'xlsx'

export interface WriteOptions {
  readonly compression: boolean
  readonly sheetName: string
}

/** What each format holds. Past that, SheetJS drops cells in silence, or writes a file that Excel cuts short. */
const CAPACITY: Partial<Record<SheetFormat, {rows: number; columns: number}>> = {
  xls: {rows: 65_536, columns: 256},
  xlsx: {rows: 1_048_576, columns: 16_384},
}

export function writeSheet(grid: Grid, format: SheetFormat, options: WriteOptions): Buffer {
  const {rows, columns} = CAPACITY[format] ?? {rows: Infinity, columns: Infinity}
  if (grid.length > rows || (grid[0]?.length ?? 0) > columns) {
    const message = `An ${format.toUpperCase()} file holds at most ${rows} rows and ${columns} columns. Convert to CSV instead`
    throw new NodeOperationError(message, {parameter: 'operation'})
  }
  const sheet = utils.aoa_to_sheet(format === 'html' ? grid.map((row) => row.map(withEveryDigit)) : grid)
  const name = (format !== 'html' && options.sheetName) || 'Sheet'
  // Outside its table of shared strings, XLS cuts text at 255 characters.
  const settings = {bookType: format, bookSST: format === 'xls', compression: options.compression}
  return write({SheetNames: [name], Sheets: {[name]: sheet}}, {...settings, type: 'buffer'})
}

/** A page shows a cell's text, which SheetJS would round to 11 characters. */
function withEveryDigit<Cell>(cell: Cell): Cell | CellObject {
  return typeof cell === 'number' ? {t: 'n', v: cell, w: String(cell)} : cell
}
