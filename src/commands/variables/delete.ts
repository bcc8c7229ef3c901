import {Args} from '@oclif/core'
import {path} from '../../lib/cli/api/client.js'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {requireUnlessAsking} from '../../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {chooseVariable} from '../../lib/cli/variables/choosing.js'
import type {VariableRecord} from '../../lib/http/api/variables.js'

export default class VariablesDelete extends ApiCommand {
  static override summary = 'Delete a variable.'
  static override examples = ['<%= config.bin %> <%= command.id %> RATE --yes']
  static override args = {variable: Args.string({description: 'The key of a variable', ignoreStdin: true})}
  static override flags = {yes: yesFlag}

  async run(): Promise<VariableRecord> {
    const {args, flags} = await this.parse(VariablesDelete)
    requireUnlessAsking(args.variable, 'the key of a variable')
    const api = await this.connect(flags)
    const variable = await chooseVariable(api, args.variable)
    await confirm(`Delete the variable ${variable.key}?`, flags.yes)
    await api.call('DELETE', path`/variables/${variable.id}`)
    this.print([`Deleted the variable ${variable.key}.`])
    return variable
  }
}
