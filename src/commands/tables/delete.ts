import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {chooseTable, tableArg} from '../../lib/cli/tables/choosing.js'
import {requireUnlessAsking} from '../../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {plain} from '../../lib/cli/terminal/style.js'
import {counted} from '../../lib/cli/terminal/wording.js'
import type {TableSummary} from '../../lib/http/api/tables.js'

export default class TablesDelete extends ApiCommand {
  static override summary = 'Delete a data table and its rows.'
  static override examples = ['<%= config.bin %> <%= command.id %> Stock --yes']
  static override args = {table: tableArg}
  static override flags = {yes: yesFlag}

  async run(): Promise<TableSummary> {
    const {args, flags} = await this.parse(TablesDelete)
    requireUnlessAsking(args.table, 'the name or id of a data table')
    const api = await this.connect(flags)
    const table = await chooseTable(api, args.table)
    const what = plain(`the data table "${table.name}" with its ${counted(table.rowCount, 'row')}`)
    await confirm(`Delete ${what}?`, flags.yes)
    await api.call('DELETE', `/data-tables/${encodeURIComponent(table.id)}`)
    this.print([`Deleted ${what}.`])
    return table
  }
}
