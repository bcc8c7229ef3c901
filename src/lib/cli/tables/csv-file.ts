import {readFile} from 'node:fs/promises'
import {buffer} from 'node:stream/consumers'
import {type NewColumn, type Row, SYSTEM_COLUMNS} from '../../engine/tables.js'
import {delimiter} from '../../nodes/formats/tables/delimiter.js'
import {readCsv} from '../../nodes/formats/tables/read-csv.js'
import {BatonError, messageOf} from '../../support/errors.js'
import {LINE_END, refuseUnreadable} from '../../support/json-file.js'
import {plain} from '../terminal/style.js'
import {readCell, type Spelling, typeOfCells} from './csv-cells.js'

export interface CsvFlags extends Omit<Spelling, 'hasSemicolons'> {
  readonly delimiter?: string
  readonly encoding?: string
  readonly fromLine?: number
  /** Headings whose columns are left out. */
  readonly ignore?: readonly string[]
}

/** The reader's advice names a node's options. */
const AS_FLAGS: readonly [RegExp, string][] = [
  [/, or set the option that applies.*/, ', or set --delimiter or --from-line'],
  [/\. If the file has quotes inside.*/, ''],
  [/the Delimiter option/g, '--delimiter'],
  [/the Starting Line option/g, '--from-line'],
  [/the Encoding option/g, '--encoding'],
]

/** A CSV file with a header, on its way into a data table. */
export class CsvFile {
  private readonly headings: string[]

  private constructor(
    private readonly source: string,
    private readonly records: readonly Record<string, string>[],
    private readonly spelling: Spelling,
    ignored: readonly string[] = [],
  ) {
    const all = Object.keys(records[0] ?? {})
    // All three together are an export's. An `id` alone is the user's own data, which must not vanish unseen.
    const isExport = SYSTEM_COLUMNS.every((name) => all.some((each) => isSame(each, name)))
    const dropped = [...ignored.map(nameOf), ...(isExport ? SYSTEM_COLUMNS : [])]
    const isSpare = (heading: string): boolean =>
      /^\s*(?:_\d+)?$/.test(heading) && records.every((record) => !record[heading]?.trim())
    this.headings = all.filter((heading) => !dropped.some((name) => isSame(heading, name)) && !isSpare(heading))
  }

  /** `-` is standard input. */
  static async read(file: string, flags: CsvFlags): Promise<CsvFile> {
    const source = file === '-' ? 'Standard input' : file
    const bytes = await (file === '-'
      ? buffer(process.stdin)
      : readFile(file).catch((error) => refuseUnreadable(file, error)))
    if (bytes.subarray(0, 4).toString('latin1') === 'PK\x03\x04')
      throw refusal(source, 'this is a workbook or an archive. Save it as CSV')
    if (bytes.toString('utf8', 0, 4096).trim() === '' && bytes.length <= 4096) throw refusal(source, 'it is empty')
    const options = {
      delimiter: delimiter.parse(flags.delimiter),
      encoding: flags.encoding,
      fromLine: flags.fromLine ?? 0,
      headerRow: true,
      relaxQuotes: false,
      enableBOM: true,
      includeEmptyCells: true,
      maxRowCount: -1,
      skipRecordsWithErrors: {value: {enabled: false, maxSkippedRecords: 0}},
    }
    try {
      const records = readCsv(bytes, options, 1) as Record<string, string>[]
      const top = bytes
        .toString('latin1', 0, 4096)
        .split(LINE_END)
        .slice(Math.max(options.fromLine - 1, 0))
      const hasSemicolons = (options.delimiter || top.find((line) => line.trim()) || '').includes(';')
      return new CsvFile(source, records, {...flags, hasSemicolons}, flags.ignore)
    } catch (error) {
      throw refusal(
        source,
        AS_FLAGS.reduce((text, [option, flag]) => text.replace(option, flag), messageOf(error)),
      )
    }
  }

  /** Whether the last row looks like a sheet's sum, rather than data. */
  get endsInTotal(): boolean {
    const label = Object.values(this.records.at(-1) ?? {}).find((cell) => cell.trim())
    return /^\s*(?:(?:grand |sub)?totals?|sum)\s*:?\s*$/i.test(label ?? '')
  }

  /** The columns of a table that would hold the file. */
  columns(): NewColumn[] {
    if (this.records.length === 0) throw refusal(this.source, 'there is no row to tell the columns from')
    return this.headings.map((heading) => ({
      name: nameOf(heading),
      type: typeOfCells(
        this.records.map((record) => record[heading] ?? ''),
        this.spelling,
      ),
    }))
  }

  /** Every row, in the types of these columns, or the refusal of the first cell that does not fit. */
  rows(columns: readonly NewColumn[]): Row[] {
    const targets = this.targetsIn(columns)
    return this.records.map((record, index) => {
      const row: Row = {}
      for (const [{name, type}, heading] of targets) {
        const text = record[heading] ?? ''
        try {
          row[name] = readCell(text, type, this.spelling)
        } catch (error) {
          throw refusal(this.source, `"${plain(text, 60)}" in row ${index + 1} under "${name}" ${messageOf(error)}`)
        }
      }
      return row
    })
  }

  private targetsIn(columns: readonly NewColumn[]): Map<NewColumn, string> {
    const targets = new Map<NewColumn, string>()
    for (const heading of this.headings) {
      const column = columns.find(({name}) => isSame(heading, name))
      const shown = `"${plain(heading, 80)}"`
      if (SYSTEM_COLUMNS.some((name) => isSame(heading, name))) {
        throw refusal(this.source, `baton fills in the column ${shown} itself. Rename it in the file, or --ignore it`)
      }
      if (!column) {
        const names = columns.map(({name}) => name).join(', ') || 'none'
        throw refusal(
          this.source,
          `the heading ${shown} is not one of the table's columns, which are: ${names}. To leave it out, --ignore it`,
        )
      }
      if (targets.has(column)) throw refusal(this.source, `two headings name the column "${column.name}"`)
      targets.set(column, heading)
    }
    return targets
  }
}

function nameOf(heading: string): string {
  return heading.trim().replace(/[\s-]+/g, '_')
}

function isSame(heading: string, name: string): boolean {
  return nameOf(heading).toLowerCase() === name.toLowerCase()
}

function refusal(source: string, problem: string): BatonError {
  return new BatonError('invalid', 'bad-csv', `${source}: ${problem}.`)
}
