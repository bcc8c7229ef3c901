import {isUtf8} from 'node:buffer'
import {read, set_cptable, type WorkBook} from '@e965/xlsx'
import * as codePages from '@e965/xlsx/dist/cpexcel.full.mjs'
import {unzipSync, zipSync} from 'fflate'
import {NodeOperationError} from '../../../engine/errors.js'
import {messageOf} from '../../../support/errors.js'

export const MAX_UNPACKED_BYTES = 256 * 2 ** 20
const UTF8_CODE_PAGE = 65_001

// The ES module of SheetJS reads no code page until it is given the tables.
set_cptable(codePages)

export interface OpenOptions {
  readonly rawData: boolean
  readonly readAsString: boolean
}

/** SheetJS tells the format by the content, so a file with the wrong extension opens too. */
export function openWorkbook(file: Buffer, {rawData, readAsString}: OpenOptions): WorkBook {
  try {
    const content = isZip(file) ? unpacked(file) : file
    const settings = {raw: rawData, codepage: isUtf8(content) ? UTF8_CODE_PAGE : undefined}
    return readAsString
      ? read(content.toString('binary'), {...settings, type: 'binary'})
      : read(content, {...settings, type: 'buffer'})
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
  return tables ? read(tables, {raw: options.rawData, type: 'string'}) : openWorkbook(file, options)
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
