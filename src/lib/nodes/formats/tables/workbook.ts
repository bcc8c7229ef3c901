import {isUtf8} from 'node:buffer'
import {type CellObject, type ParsingOptions, read, set_cptable, type WorkBook} from '@e965/xlsx'
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs'
import {NodeOperationError} from '../../../engine/errors.js'
import {messageOf} from '../../../support/errors.js'
import {checkedContent, isZip} from './containers.js'

const UTF8_CODE_PAGE = 65_001
const DAYS_FROM_1900_TO_1904 = 1462
/** Text that SheetJS makes another number of: leading zeros, more digits than a number holds, or a decimal comma. */
const NO_PLAIN_NUMBER = /^0\d+$|^\d{16,}$|\d,(?!\d{3}(?!\d))/

// The ES module of SheetJS reads no code page until it is given the tables.
set_cptable(codePages)

export interface OpenOptions {
  readonly rawData: boolean
  readonly readAsString: boolean
}

/** SheetJS tells the format by the content, so a file with the wrong extension opens too. */
export function openWorkbook(file: Buffer, {rawData, readAsString}: OpenOptions): WorkBook {
  try {
    const content = checkedContent(file)
    const source = readAsString ? content.toString('binary') : content
    const codepage = isUtf8(content) ? UTF8_CODE_PAGE : undefined
    const settings: ParsingOptions = {raw: rawData, type: readAsString ? 'binary' : 'buffer', codepage}
    const book = read(source, settings)
    const countsFrom1904 = book.Workbook?.WBProps?.date1904
    return countsFrom1904 ? withDaysFrom1900(read(source, {...settings, cellNF: true})) : withTrueNumbers(book)
  } catch (cause) {
    if (cause instanceof NodeOperationError) throw cause
    throw new NodeOperationError(`The file cannot be read as a spreadsheet: ${messageOf(cause)}`, {cause})
  }
}

/** SheetJS knows few entities and no charset of a page, so it gets the first table as an HTML parser writes it. */
export async function openPage(file: Buffer, options: OpenOptions): Promise<WorkBook> {
  if (isZip(file)) return openWorkbook(file, options)
  const {loadBuffer} = await import('cheerio')
  const $ = loadBuffer(file, {encoding: isUtf8(file) ? {userEncoding: 'utf-8'} : {}})
  const first = $('table').first()
  // SheetJS ends a tag at its first `>`, even one inside an attribute.
  for (const {attribs} of [...first, ...first.find('*')]) {
    for (const [name, value] of Object.entries(attribs)) attribs[name] = value.replace(/[<>]/g, '')
  }
  const table = $.html(first)
  return table ? withTrueNumbers(read(table, {raw: options.rawData, type: 'string'})) : openWorkbook(file, options)
}

/** In a page or a CSV file, SheetJS guesses which cells are numbers, and would read `12,50` as 1250. */
function withTrueNumbers(book: WorkBook): WorkBook {
  // A CSV file is given no type.
  if (book.bookType && book.bookType !== 'html') return book
  for (const cell of numberCells(book)) {
    if (NO_PLAIN_NUMBER.test(cell.w ?? '')) Object.assign(cell, {t: 's', v: cell.w})
  }
  return book
}

/** A date is read as its number of days. Workbooks from Macs may count those from 1904, which no item would show. */
function withDaysFrom1900(book: WorkBook): WorkBook {
  for (const cell of numberCells(book)) {
    const showsDay = /[dy]|mmm/i.test(String(cell.z ?? '').replace(/"[^"]*"|\[[^\]]*]|\\./g, ''))
    if (showsDay) cell.v = Number(cell.v) + DAYS_FROM_1900_TO_1904
    // A cell that kept its format would be read as a Date.
    cell.z = undefined
  }
  return book
}

function numberCells({Sheets: sheets}: WorkBook): CellObject[] {
  return Object.values(sheets).flatMap((sheet) => Object.values<CellObject>(sheet).filter((cell) => cell?.t === 'n'))
}
