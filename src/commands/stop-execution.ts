import {Args, Flags} from '@oclif/core'
import {type ApiClient, path} from '../lib/cli/api/client.js'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {wrongUsage} from '../lib/cli/bases/base-command.js'
import {type StopResult, stopOne, UNFINISHED} from '../lib/cli/execution/stopping.js'
import {chooseExecution, chooseWorkflow, requireUnlessAsking} from '../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'
import {plain} from '../lib/cli/terminal/style.js'
import {counted, some} from '../lib/cli/terminal/wording.js'

export default class StopExecution extends ApiCommand {
  static override summary = 'Cancel queued, running or waiting executions.'
  static override description =
    'The sub-workflows that they await are canceled too. One that has already ended is no error.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> 42 43',
    '<%= config.bin %> <%= command.id %> --workflow "Slow report" --yes',
  ]
  static override args = {id: Args.string({description: 'The ids of executions', multiple: true, ignoreStdin: true})}
  static override flags = {
    workflow: Flags.string({summary: "Cancel all of a workflow's unfinished executions.", helpValue: 'WORKFLOW'}),
    yes: yesFlag,
  }

  async run(): Promise<StopResult[] | {stopped: number}> {
    const {args, flags} = await this.parse(StopExecution)
    const given = [...new Set(args.id ?? [])]
    if (given.length > 0 && flags.workflow) throw wrongUsage('Give either ids or --workflow.')
    requireUnlessAsking(given[0] ?? flags.workflow, 'the ids of executions, or --workflow')
    const api = await this.connect(flags)
    if (flags.workflow) return this.stopBacklog(api, flags.workflow, flags.yes)

    const ids = given.length > 0 ? given : [await chooseExecution(api, undefined, UNFINISHED)]
    // A mistyped id stops none of the others.
    await Promise.all(ids.map((id) => api.get(path`/executions/${id}`)))
    await confirm(`Stop execution ${some(ids, 10)}?`, flags.yes)
    const results = await Promise.all(ids.map((id) => stopOne(api, id)))
    this.print(
      results.map(({id, stopped, status}) => (stopped ? `Stopped ${id}.` : `${id} had already ended (${status}).`)),
    )
    return results
  }

  private async stopBacklog(api: ApiClient, workflow: string, yes: boolean): Promise<{stopped: number}> {
    const {id, name} = await chooseWorkflow(api, workflow)
    await confirm(`Stop every queued, running and waiting execution of "${plain(name)}"?`, yes)
    const result = await api.post<{stopped: number}>('/executions/stop', {workflowId: id, status: UNFINISHED})
    this.print([`Stopped ${counted(result.stopped, 'execution')} of "${plain(name)}".`])
    return result
  }
}
