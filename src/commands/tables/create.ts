import {Args} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {parseColumn} from '../../lib/cli/tables/choosing.js'
import {plain} from '../../lib/cli/terminal/style.js'
import type {TableRecord} from '../../lib/http/api/table-schemas.js'

export default class TablesCreate extends ApiCommand {
  static override summary = 'Create a data table.'
  static override description =
    'Give it the name that it has in n8n, and imported workflows will find it. Every row also has id, createdAt and updatedAt.'
  static override examples = ['<%= config.bin %> <%= command.id %> Stock item count:number fresh:boolean due:date']
  static override args = {
    name: Args.string({description: 'The name of the table', required: true, ignoreStdin: true}),
    column: Args.string({
      description: 'Columns, each as NAME:TYPE. The types are string (the default), number, boolean and date',
      multiple: true,
      ignoreStdin: true,
    }),
  }

  async run(): Promise<TableRecord> {
    const {args, flags} = await this.parse(TablesCreate)
    const columns = (args.column ?? []).map(parseColumn)
    const api = await this.connect(flags, {create: true})
    const table = await api.post<TableRecord>('/data-tables', {name: args.name, columns})
    this.print([plain(`Created the data table "${table.name}" (${table.id}).`)])
    return table
  }
}
