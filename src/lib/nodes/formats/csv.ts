import {parse} from 'csv-parse/sync'
import {NodeOperationError} from '../../engine/errors.js'
import type {JsonObject} from '../../support/json.js'

export interface CsvOptions {
  readonly delimiter: string
  readonly encoding?: string
  readonly enableBOM: boolean
  readonly relaxQuotes: boolean
  readonly headerRow: boolean
  readonly includeEmptyCells: boolean
  /** A negative count means all. */
  readonly maxRowCount: number
  readonly fromLine: number
  /** A limit that is not positive means none. */
  readonly skipRecordsWithErrors: {readonly value: {readonly enabled: boolean; readonly maxSkippedRecords: number}}
}

/** The rows of a file. Without its empty cells, even a row with no header is an object, by column number. */
export function readCsv(file: Buffer, options: CsvOptions): (JsonObject | string[])[] {
  const {enabled, maxSkippedRecords} = options.skipRecordsWithErrors.value
  let skipped = 0
  const rows: (JsonObject | string[])[] = parse(file, {
    delimiter: options.delimiter || ',',
    encoding: (options.encoding ?? 'utf8') as BufferEncoding,
    bom: options.enableBOM,
    columns: options.headerRow,
    from_line: options.fromLine || 1,
    to: options.maxRowCount < 0 ? undefined : options.maxRowCount,
    relax_quotes: options.relaxQuotes,
    skip_empty_lines: true,
    skip_records_with_error: enabled,
    on_skip: () => void skipped++,
  })
  if (maxSkippedRecords > 0 && skipped > maxSkippedRecords) {
    const message = `${skipped} rows have errors, but only ${maxSkippedRecords} may be skipped`
    throw new NodeOperationError(message, {parameter: 'options.skipRecordsWithErrors'})
  }
  if (options.includeEmptyCells) return rows
  return rows.map((row) => Object.fromEntries(Object.entries(row).filter(([, cell]) => cell !== '')))
}
