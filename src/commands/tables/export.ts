import {Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {chooseTable, tableArg} from '../../lib/cli/tables/choosing.js'
import {requireUnlessAsking} from '../../lib/cli/terminal/choosing.js'
import {plain} from '../../lib/cli/terminal/style.js'
import {counted} from '../../lib/cli/terminal/wording.js'
import type {Row} from '../../lib/engine/tables.js'

export default class TablesExport extends ApiCommand {
  static override summary = "Write a data table's rows as CSV."
  static override description =
    'Text that a spreadsheet would run as a formula gets an apostrophe before it, which "tables:import" takes off again. With --json and no --output, the rows are printed as JSON.'
  static override examples = ['<%= config.bin %> <%= command.id %> Stock --output stock.csv']
  static override args = {table: tableArg}
  static override flags = {
    output: Flags.string({char: 'o', summary: 'The file to write, instead of standard output.', helpValue: 'FILE'}),
  }

  async run(): Promise<Row[] | {file: string; rows: number} | undefined> {
    const {args, flags} = await this.parse(TablesExport)
    requireUnlessAsking(args.table, 'the name or id of a data table')
    const api = await this.connect(flags)
    const table = await chooseTable(api, args.table)
    const {exportToFile, exportToStdout} = await import('../../lib/cli/tables/exporting.js')
    if (flags.output) {
      const rows = await exportToFile(api, table, flags.output)
      this.print([plain(`Wrote ${counted(rows, 'row')} to ${flags.output}.`)])
      return {file: flags.output, rows}
    }
    if (this.jsonEnabled()) return api.list<Row>(`/data-tables/${encodeURIComponent(table.id)}/rows`)
    await exportToStdout(api, table)
    return undefined
  }
}
