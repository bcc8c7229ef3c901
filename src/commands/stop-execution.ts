import {Args} from '@oclif/core'
import {type ApiClient, path} from '../lib/cli/api/client.js'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {wrongUsage} from '../lib/cli/bases/base-command.js'
import {type Filter, filterFlags, hasFilter, queryOf, readFilter} from '../lib/cli/execution/filters.js'
import {chooseExecution} from '../lib/cli/execution/picking.js'
import {type StopResult, stopOne, UNFINISHED} from '../lib/cli/execution/stopping.js'
import {chooseWorkflow, requireUnlessAsking} from '../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'
import {plain} from '../lib/cli/terminal/style.js'
import {counted, some} from '../lib/cli/terminal/wording.js'

export default class StopExecution extends ApiCommand {
  static override summary = 'Cancel queued, running or waiting executions.'
  static override description =
    'The sub-workflows that they await are canceled too. One that has already ended is no error. With filters, it cancels every unfinished execution that they find.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> 42 43',
    '<%= config.bin %> <%= command.id %> --workflow "Slow report" --yes',
    '<%= config.bin %> <%= command.id %> --data customer=4711 --until 2h',
  ]
  static override args = {id: Args.string({description: 'The ids of executions', multiple: true, ignoreStdin: true})}
  static override flags = {
    ...filterFlags,
    yes: yesFlag,
  }

  async run(): Promise<StopResult[] | {stopped: number}> {
    const {args, flags} = await this.parse(StopExecution)
    const given = [...new Set(args.id ?? [])]
    if (given.length > 0 && hasFilter(flags)) throw wrongUsage('Give either ids or filters, such as --workflow.')
    requireUnlessAsking(given[0] ?? hasFilter(flags), 'the ids of executions, or --workflow or another filter')
    const filter = await readFilter(flags)
    const api = await this.connect(flags)
    if (hasFilter(flags)) return this.stopFound(api, filter, flags.yes)

    const ids = given.length > 0 ? given : [await chooseExecution(api, {}, UNFINISHED)]
    // A mistyped id stops none of the others.
    await Promise.all(ids.map((id) => api.get(path`/executions/${id}`)))
    await confirm(`Stop execution ${some(ids, 10)}?`, flags.yes)
    const results = await Promise.all(ids.map((id) => stopOne(api, id)))
    this.print(
      results.map(({id, stopped, status}) => (stopped ? `Stopped ${id}.` : `${id} had already ended (${status}).`)),
    )
    return results
  }

  private async stopFound(api: ApiClient, filter: Filter, yes: boolean): Promise<{stopped: number}> {
    const query = await queryOf(api, filter)
    const whose = query.workflowId ? ` of "${plain((await chooseWorkflow(api, query.workflowId)).name)}"` : ''
    const isNarrowed = hasFilter({...filter, workflow: undefined})
    await confirm(`Stop every queued, running and waiting execution${whose}${isNarrowed ? ' that matches' : ''}?`, yes)
    const result = await api.post<{stopped: number}>('/executions/stop', {...query, status: UNFINISHED})
    this.print([`Stopped ${counted(result.stopped, 'execution')}${whose}.`])
    return result
  }
}
