import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {plain, table} from '../../lib/cli/terminal/style.js'
import {allVariables} from '../../lib/cli/variables/choosing.js'
import type {VariableRecord} from '../../lib/http/api/variables.js'

export default class VariablesList extends ApiCommand {
  static override summary = 'List the variables that workflows read as $vars. Only --json gives long values whole.'
  static override examples = ['<%= config.bin %> <%= command.id %> --json']

  async run(): Promise<VariableRecord[]> {
    const {flags} = await this.parse(VariablesList)
    const variables = await allVariables(await this.connect(flags))
    const rows = variables.map(({key, value}) => [plain(key), plain(value, 100)])
    if (rows.length > 0) this.print(table(['KEY', 'VALUE'], rows))
    else this.note('There are no variables.')
    return variables
  }
}
