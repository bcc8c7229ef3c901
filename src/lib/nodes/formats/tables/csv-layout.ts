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

/** The parser's settings for a file in UTF-8: what the author chose, and otherwise what the file plainly shows. */
export function layoutOf(file: Buffer, options: LayoutOptions): Options {
  const declared = SEP_LINE.exec(file.toString('utf8', 0, 256))?.[1]
  const settings: Options = {
    from_line: Math.max(options.fromLine, declared ? 2 : 1),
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
  return {...settings, delimiter}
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
  // Without a header, decimal commas can outnumber the true delimiter.
  if (best && rival && (rival.width === best.width || !hasHeader)) {
    const both = [best, rival].map(({delimiter}) => JSON.stringify(delimiter)).join(' or ')
    const message = `The file's columns could be separated by ${both}. Set the Delimiter option`
    throw new NodeOperationError(message, {parameter: 'options.delimiter'})
  }
  if (best) return best
  const widest = readings.reduce((a, b) => (b.width > a.width ? b : a))
  if (widest.width <= 1 && readings.some(hasTableBelow)) throw titleError()
  return widest
}

/** Whether what looks like a single column turns into a table. In prose, a space follows the delimiter. */
function hasTableBelow({rows}: Reading): boolean {
  const start = rows.findIndex((row) => row.length > 1)
  const table = start < 0 || start > MAX_TITLE_ROWS ? [] : rows.slice(start)
  return table.length > 1 && haveOneWidth(table) && !table[0]?.some((cell) => cell.startsWith(' '))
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
