import {CsvError, type Options, parse} from 'csv-parse/sync'
import {NodeOperationError} from '../../../engine/errors.js'
import {startsWithTitle, TOP_ROWS} from './top-rows.js'

export interface LayoutOptions {
  /** Empty when the author chose none. */
  readonly delimiter: string
  /** Zero when the author chose none. */
  readonly fromLine: number
  readonly headerRow: boolean
  readonly relaxQuotes: boolean
}

/** The top of a file as one delimiter splits it. */
interface Reading {
  readonly delimiter: string
  /** Ends early at a quote that is out of place. */
  readonly rows: readonly string[][]
  readonly width: number
  /** Whether every row has that many cells, and every quote is in place. */
  readonly isEven: boolean
}

const DELIMITERS = [',', ';', '\t', '|']
/** The first line by which a file tells Excel its delimiter. */
const SEP_LINE = /^\ufeff?"?sep=(.)"?(?:\1| )*(?:[\r\n]|$)/i
const MAX_TITLE_ROWS = 10

/** What the parser is to read, and how: as the author chose, and otherwise as the text plainly shows. */
export function layoutOf(text: string, options: LayoutOptions): {file: Buffer; settings: Options} {
  const declared = SEP_LINE.exec(text.slice(0, 256))?.[1]
  const file = Buffer.from(blankedAbove(Math.max(options.fromLine, declared ? 2 : 1), text))
  const settings: Options = {
    record_delimiter: ['\r\n', '\n', '\r'],
    relax_quotes: options.relaxQuotes,
    // The parser would refuse a blank row for its length before it skips it, so the caller checks lengths.
    relax_column_count: true,
    skip_empty_lines: true,
    skip_records_with_empty_values: true,
  }
  const read = (delimiter: string): Reading => readTop(file, delimiter, settings)
  const known = options.delimiter || declared
  const {delimiter, rows} = known ? read(known) : likeliest(DELIMITERS.map(read), options.headerRow)
  if (options.headerRow && options.fromLine < 1 && startsWithTitle(rows)) throw titleError()
  return {file, settings: {...settings, delimiter}}
}

/** The parser's own `from_line` stumbles over quotes in the lines that it passes. Blank ones keep the others' numbers. */
function blankedAbove(firstLine: number, text: string): string {
  let [passed, start] = [0, 0]
  for (const {0: line, index} of text.matchAll(/[^\r\n]*(?:\r\n?|\n|$)/g)) {
    if (passed + 1 >= firstLine) break
    passed++
    start = index + line.length
  }
  return '\n'.repeat(passed) + text.slice(start)
}

function readTop(file: Buffer, delimiter: string, settings: Options): Reading {
  const rows: string[][] = []
  let hasStrayQuote = false
  try {
    parse(file, {...settings, delimiter, to: TOP_ROWS, on_record: (row) => void rows.push(row)})
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    hasStrayQuote = true
  }
  return {delimiter, rows, width: rows[0]?.length ?? 0, isEven: !hasStrayQuote && haveOneWidth(rows)}
}

/** csv-parse's own discovery will not do: it counts characters, so it splits a single column, and it takes only ASCII. */
function likeliest(readings: readonly Reading[], hasHeader: boolean): Reading {
  const [best, rival] = readings.filter(({isEven, width}) => isEven && width > 1).sort((a, b) => b.width - a.width)
  // Decimal commas can outnumber the true delimiter where there is no header, as can those of `Surname, first name`.
  if (best && rival && (rival.width === best.width || !hasHeader || isProse(best.rows[0]))) {
    const both = [best, rival].map(({delimiter}) => JSON.stringify(delimiter)).join(' or ')
    const message = `The file's columns could be separated by ${both}. Set the Delimiter option`
    throw new NodeOperationError(message, {parameter: 'options.delimiter'})
  }
  if (best) return best
  const widest = readings.reduce((a, b) => (b.width > a.width ? b : a))
  if (widest.width <= 1 && readings.some(hasTableBelow)) throw titleError()
  return widest
}

/** Whether what looks like a single column turns into a table, which may have a footer or a few short rows. */
function hasTableBelow({rows}: Reading): boolean {
  const start = rows.findIndex((row) => row.length > 1)
  const [header, ...below] = start < 0 || start > MAX_TITLE_ROWS ? [] : rows.slice(start)
  const fitting = below.filter((row) => row.length === header?.length)
  return fitting.length > below.length / 2 && !isProse(header)
}

/** In prose, a space follows the delimiter. */
function isProse(row: readonly string[] = []): boolean {
  return row.some((cell) => cell.startsWith(' '))
}

function haveOneWidth(rows: readonly string[][]): boolean {
  return rows.every((row) => row.length === rows[0]?.length)
}

function titleError(): NodeOperationError {
  const message =
    'The file seems to have a title above its table. Set the Starting Line option to the line where the table starts, ' +
    'counted from 1. If the file has just one column, set the Delimiter option to a character that it does not contain'
  return new NodeOperationError(message, {parameter: 'options.fromLine'})
}
