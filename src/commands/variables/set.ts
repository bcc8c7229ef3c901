import {Args, Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {columns} from '../../lib/cli/terminal/style.js'
import {readAssignments} from '../../lib/cli/variables/assignments.js'
import type {SetVariable} from '../../lib/http/api/variables.js'

export default class VariablesSet extends ApiCommand {
  static override summary = 'Create or update the variables that workflows read as $vars: all of them, or none.'
  static override description =
    'Variables are stored as they are, and any API key can read them. Put secrets in credentials.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> SHOP_URL=https://shop.example RATE=2',
    '<%= config.bin %> <%= command.id %> -f production.env',
  ]
  static override strict = false
  static override args = {assignment: Args.string({description: 'KEY=VALUE. It wins over the file', ignoreStdin: true})}
  static override flags = {
    'env-file': Flags.string({
      char: 'f',
      summary: 'A file of KEY=VALUE lines.',
      description:
        'Node looks at --env-file too: it stops if the file is missing, and obeys a NODE_OPTIONS in it. It does not see -f.',
      helpValue: 'FILE',
    }),
  }

  async run(): Promise<SetVariable[]> {
    const {argv, flags} = await this.parse(VariablesSet)
    const assignments = await readAssignments(argv as string[], flags['env-file'])
    const api = await this.connect(flags, {create: true})
    const results = await api.call<SetVariable[]>('PUT', '/variables', assignments)
    this.print(columns(results.map(({key, change}) => [change, key])))
    return results
  }
}
