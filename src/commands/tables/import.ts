import {Args, Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {allTables, columnsInWords, findTable, noSuchTable} from '../../lib/cli/tables/choosing.js'
import {plain} from '../../lib/cli/terminal/style.js'
import {counted} from '../../lib/cli/terminal/wording.js'
import type {TableRecord} from '../../lib/http/api/table-schemas.js'

export default class TablesImport extends ApiCommand {
  static override summary = 'Add the rows of a CSV file to a data table.'
  static override description =
    'The first row names the columns. The whole file is checked before any row is stored. Rows get new ids and times, and an empty cell is null.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> Stock stock.csv --create',
    '<%= config.bin %> <%= command.id %> Stock lager.csv --decimal , --date-format d.M.yyyy',
  ]
  static override args = {
    table: Args.string({description: 'The name or id of a data table', required: true, ignoreStdin: true}),
    file: Args.string({description: 'A CSV file, or - for standard input', required: true, ignoreStdin: true}),
  }
  static override flags = {
    create: Flags.boolean({
      summary: "Create the table if there is none, with the file's columns and the types that their values show.",
    }),
    delimiter: Flags.string({
      summary: 'What separates cells, where the file does not show it.',
      helpValue: 'CHARACTER',
    }),
    encoding: Flags.string({summary: 'The encoding of a file that is not Unicode, such as latin1.', helpValue: 'NAME'}),
    'from-line': Flags.integer({summary: 'The line of the header, when a title is above it.', min: 1, helpValue: 'N'}),
    ignore: Flags.string({
      summary: 'Leave out a column of the file.',
      multiple: true,
      multipleNonGreedy: true,
      helpValue: 'HEADING',
    }),
    decimal: Flags.string({summary: 'The decimal mark. With it, thousands may be grouped.', options: ['.', ',']}),
    'date-format': Flags.string({summary: 'How dates are written, if not year first.', helpValue: 'd/M/yyyy'}),
  }

  async run(): Promise<{id: string; name: string; insertedRows: number}> {
    const {args, flags} = await this.parse(TablesImport)
    const {CsvFile} = await import('../../lib/cli/tables/csv-file.js')
    const {importRows} = await import('../../lib/cli/tables/importing.js')
    const file = await CsvFile.read(args.file, {
      ...flags,
      fromLine: flags['from-line'],
      dateFormat: flags['date-format'],
    })
    const api = await this.connect(flags, {create: flags.create})
    const all = await allTables(api)
    const existing = findTable(all, args.table)
    if (!existing && !flags.create) throw await noSuchTable(all, args.table, ' Add --create to make it from the file.')
    const columns = existing?.columns ?? file.columns()
    const rows = file.rows(columns)
    const {id, name} = existing ?? (await api.post<TableRecord>('/data-tables', {name: args.table, columns}))
    if (!existing) this.note(`Created the data table "${name}" with ${columnsInWords(columns)}.`)
    await importRows(api, id, rows)
    if (file.endsInTotal) this.note('The last row looks like a total. It was added like the others.')
    this.print([plain(`Added ${counted(rows.length, 'row')} to "${name}".`)])
    return {id, name, insertedRows: rows.length}
  }
}
