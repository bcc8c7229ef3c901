import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {allTables, columnsInWords} from '../../lib/cli/tables/choosing.js'
import {plain, table} from '../../lib/cli/terminal/style.js'
import type {TableSummary} from '../../lib/http/api/tables.js'

export default class TablesList extends ApiCommand {
  static override summary = 'List data tables, with their sizes and columns.'
  static override examples = ['<%= config.bin %> <%= command.id %> --json']

  async run(): Promise<TableSummary[]> {
    const {flags} = await this.parse(TablesList)
    const tables = await allTables(await this.connect(flags))
    const rows = tables.map(({id, name, rowCount, sizeBytes, columns}) => [
      plain(id),
      plain(name),
      `${rowCount}`,
      `${sizeBytes}`,
      plain(columnsInWords(columns)),
    ])
    if (tables.length > 0) this.print(table(['ID', 'NAME', 'ROWS', 'BYTES', 'COLUMNS'], rows, [2, 3]))
    else this.note('There are no data tables.')
    return tables
  }
}
