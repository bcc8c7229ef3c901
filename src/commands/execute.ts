import {Args, Flags} from '@oclif/core'
import type {Execution} from '../lib/cli/api/client.js'
import {BaseCommand, wrongUsage} from '../lib/cli/bases/base-command.js'
import {currentNode, failureOf, outputOf} from '../lib/cli/execution/outcome.js'
import {inputFlag, readInput} from '../lib/cli/terminal/input.js'
import {toJson} from '../lib/cli/terminal/wording.js'

export default class Execute extends BaseCommand {
  static override summary = 'Run one workflow in this process, with no server, and print its output.'
  static override description = 'A file is run without touching stored data.'
  static override examples = [
    `<%= config.bin %> <%= command.id %> workflow.json --input '{"name":"Ada"}'`,
    '<%= config.bin %> <%= command.id %> --id 8fKq2LmZx01AbCdE --json',
  ]
  static override enableJsonFlag = true
  static override args = {file: Args.string({description: 'A workflow exported from n8n', ignoreStdin: true})}
  static override flags = {
    id: Flags.string({summary: 'Run the draft of the stored workflow with this id instead.', helpValue: 'ID'}),
    input: inputFlag,
    rawOutput: Flags.boolean({summary: "Accepted for n8n's scripts: the output is always only JSON.", hidden: true}),
  }

  async run(): Promise<Execution> {
    const {
      args: {file},
      flags: {id, input},
    } = await this.parse(Execute)
    const subject = file && !id ? {file} : id && !file ? {id} : undefined
    if (!subject) throw wrongUsage('Give either a workflow file or --id.')
    const items = await readInput(input)
    const settings = (await import('../lib/config/settings.js')).readSettings()
    const {executeOnce} = await import('../lib/roles/execute.js')
    const execution = (await executeOnce(subject, items, settings, this.interruption())) as Execution

    const failure = failureOf(execution)
    if (failure) this.refuse(failure, 1)
    else this.print([toJson(outputOf(execution))])
    if (execution.status === 'waiting') this.note(`The execution is waiting at node "${currentNode(execution)}".`)
    return execution
  }
}
