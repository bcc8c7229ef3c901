import {parse} from 'csv-parse/sync'
import {NodeOperationError} from '../../../engine/errors.js'
import {decodeFileStrictly} from '../../../outbound/charsets/files.js'
import type {JsonObject} from '../../../support/json.js'
import {type LayoutOptions, layoutOf} from './csv-layout.js'

export interface CsvOptions extends LayoutOptions {
  readonly encoding?: string
  /** The editor calls it Exclude Byte Order Mark. */
  readonly enableBOM?: boolean
  readonly includeEmptyCells: boolean
  /** A negative count means all. */
  readonly maxRowCount: number
  /** A limit that is not positive means none. */
  readonly skipRecordsWithErrors: {readonly value: {readonly enabled: boolean; readonly maxSkippedRecords: number}}
}

/** The rows of a file. Without its empty cells, even a row with no header is an object, by column number. */
export function readCsv(file: Buffer, options: CsvOptions, version: number): (JsonObject | string[])[] {
  const {encoding, enableBOM, includeEmptyCells} = options
  const rows = parseRows(decodeFileStrictly(file, {encoding, stripBOM: enableBOM ?? true}), options)
  const names = options.headerRow ? distinct(rows.shift() ?? []) : undefined
  if (!names && includeEmptyCells) return rows
  if (names && version === 1 && enableBOM === undefined) keepMark(names, file, options.delimiter || ',')
  return rows.map((row) => {
    const cells = row.map((cell, column) => [names?.[column] ?? column, cell] as const)
    return Object.fromEntries(includeEmptyCells ? cells : cells.filter(([, cell]) => cell !== ''))
  })
}

/**
 * Workflows made with version 1 of the node use the first column's name with the byte order mark in it, as n8n gives it.
 * That holds only for a file that n8n could read: in UTF-8, and with the delimiter that it was told.
 */
function keepMark(names: string[], file: Buffer, delimiter: string): void {
  const marked = `\ufeff${names[0]}`
  const start = Buffer.from(marked + delimiter)
  if (start.equals(file.subarray(0, start.length))) names[0] = marked
}

/** The header, if there is one, and the rows that are wanted, all of one length. */
function parseRows(text: string, options: CsvOptions): string[][] {
  const {enabled: skips, maxSkippedRecords} = options.skipRecordsWithErrors.value
  const wanted = options.maxRowCount < 0 ? Infinity : options.maxRowCount + Number(options.headerRow)
  const rows: string[][] = []
  let skipped = 0
  const skip = (problem: string, takesTheRest = false): undefined => {
    if (rows.length >= wanted) return
    // A header that was skipped would leave its place to a row of data.
    if (!skips || takesTheRest || (options.headerRow && rows.length === 0)) {
      throw new NodeOperationError(problem, {parameter: 'binaryPropertyName'})
    }
    skipped++
  }
  const {file, settings} = layoutOf(text, options)
  parse(file, {
    ...settings,
    // The parser's count includes rows of the wrong length.
    to: skips || wanted === Infinity ? undefined : Math.max(wanted, 1),
    skip_records_with_error: true,
    on_skip: (error) =>
      skip(
        `${error?.message}. If the file has quotes inside its values, turn on Preserve Quotes`,
        error?.code === 'CSV_QUOTE_NOT_CLOSED',
      ),
    on_record(row, {lines}) {
      const {length} = rows[0] ?? row
      if (row.length !== length) skip(wrongLength(lines, row.length, length))
      else if (rows.length < wanted) rows.push(row)
      return undefined
    },
  })
  if (maxSkippedRecords > 0 && skipped > maxSkippedRecords) {
    const message = `${skipped} rows have errors, but only ${maxSkippedRecords} may be skipped`
    throw new NodeOperationError(message, {parameter: 'options.skipRecordsWithErrors'})
  }
  return rows
}

function wrongLength(line: number, found: number, expected: number): string {
  return (
    `The number of cells is ${found} on line ${line}, but ${expected} in the first row. ` +
    'Mend that line, or set the option that applies: Delimiter, Starting Line or Skip Records With Errors'
  )
}

/** A heading that is repeated gets a number, as in a sheet: `name`, `name_1`. */
function distinct(headings: readonly string[]): string[] {
  const taken = new Set(headings)
  const lastNumbers = new Map<string, number>()
  return headings.map((heading) => {
    let number = lastNumbers.get(heading)
    lastNumbers.set(heading, 0)
    if (number === undefined) return heading
    do number++
    while (taken.has(`${heading}_${number}`))
    lastNumbers.set(heading, number)
    return `${heading}_${number}`
  })
}
