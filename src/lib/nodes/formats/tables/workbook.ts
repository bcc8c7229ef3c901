import {isUtf8} from 'node:buffer'
import {type CellObject, read, set_cptable, type WorkBook} from '@e965/xlsx'
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs'
import {NodeOperationError} from '../../../engine/errors.js'
import {messageOf} from '../../../support/errors.js'
import {checkedContent, isZip} from './containers.js'

const UTF8_CODE_PAGE = 65_001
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
    return withTrueNumbers(read(source, {raw: rawData, type: readAsString ? 'binary' : 'buffer', codepage}))
  } catch (cause) {
    if (cause instanceof NodeOperationError) throw cause
    throw new NodeOperationError(`The file cannot be read as a spreadsheet: ${messageOf(cause)}`, {cause})
  }
}

/** SheetJS knows few entities and no charset of a page, so it gets the tables as an HTML parser writes them. */
export async function openPage(file: Buffer, options: OpenOptions): Promise<WorkBook> {
  if (isZip(file)) return openWorkbook(file, options)
  const {loadBuffer} = await import('cheerio')
  const $ = loadBuffer(file, {encoding: isUtf8(file) ? {userEncoding: 'utf-8'} : {}})
  const tables = $.html($('table'))
  return tables ? withTrueNumbers(read(tables, {raw: options.rawData, type: 'string'})) : openWorkbook(file, options)
}

/** In a page or a CSV file, SheetJS guesses which cells are numbers, and would read `12,50` as 1250. */
function withTrueNumbers(book: WorkBook): WorkBook {
  // A CSV file is given no type.
  if (book.bookType && book.bookType !== 'html') return book
  for (const sheet of Object.values(book.Sheets)) {
    for (const cell of Object.values<CellObject | undefined>(sheet)) {
      if (cell?.t === 'n' && NO_PLAIN_NUMBER.test(cell.w ?? '')) Object.assign(cell, {t: 's', v: cell.w})
    }
  }
  return book
}
