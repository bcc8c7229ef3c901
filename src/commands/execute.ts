import {Args, Flags} from '@oclif/core'
import {BaseCommand} from '../lib/cli/base-command.js'
import {inputFlag, readInput} from '../lib/cli/input.js'
import {readSettings} from '../lib/config/settings.js'
import type {RunExecutionData} from '../lib/engine/run-object.js'
import {lastOutput} from '../lib/engine/run-state.js'
import type {ExecutionRecord} from '../lib/http/api/executions.js'
import {BatonError} from '../lib/support/errors.js'

export default class Execute extends BaseCommand {
  static override summary = 'Run one workflow in this process, with no server, and print its output.'
  static override description = 'A file is run without touching stored data.'
  static override examples = [
    `<%= config.bin %> <%= command.id %> workflow.json --input '{"name":"Ada"}'`,
    '<%= config.bin %> <%= command.id %> --id 8fKq2LmZx01AbCdE --json',
  ]
  static override enableJsonFlag = true
  static override args = {file: Args.string({description: 'A workflow exported from n8n', ignoreStdin: true})}
  static override flags = {id: Flags.string({summary: 'Run the draft of a stored workflow instead.'}), input: inputFlag}

  async run(): Promise<ExecutionRecord> {
    const {
      args: {file},
      flags: {id, input},
    } = await this.parse(Execute)
    const subject = file && !id ? {file} : id && !file ? {id} : undefined
    if (!subject) throw new BatonError('usage', 'wrong-usage', 'Give either a workflow file or --id.')
    const settings = readSettings()
    const interrupt = new AbortController()
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interrupt.abort())
    const {executeOnce} = await import('../lib/roles/one-shot.js')
    const execution = await executeOnce(subject, await readInput(input), settings, interrupt.signal)

    const run = execution.data as RunExecutionData
    const {error, lastNodeExecuted} = run.resultData
    if (error) this.refuse(`Node "${error.node?.name ?? lastNodeExecuted}" failed: ${error.message}`, 1)
    else
      this.log(
        JSON.stringify(
          lastOutput(run).map(({json}) => json),
          null,
          2,
        ),
      )
    if (execution.status === 'waiting') this.refuse(`The execution is waiting at node "${lastNodeExecuted}".`, 0)
    return execution
  }
}
