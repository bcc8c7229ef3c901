import {Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {awaitedBy} from '../../lib/cli/execution/awaited.js'
import {chooseWorkflow, executionRows} from '../../lib/cli/terminal/choosing.js'
import {table} from '../../lib/cli/terminal/style.js'
import {duration} from '../../lib/cli/terminal/wording.js'
import type {ExecutionRecord} from '../../lib/http/api/execution-record.js'
import {isFinal, STATUSES} from '../../lib/store/execution-row.js'

export default class ListExecutions extends ApiCommand {
  static override summary = 'List executions, newest first.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --status error,crashed',
    '<%= config.bin %> <%= command.id %> --workflow Quote --limit 500 --json',
  ]
  static override flags = {
    status: Flags.option({
      summary: 'Only these statuses, separated by commas.',
      options: STATUSES,
      multiple: true,
      delimiter: ',',
    })(),
    workflow: Flags.string({summary: "Only this workflow's.", helpValue: 'WORKFLOW'}),
    limit: Flags.integer({summary: 'How many at most.', default: 20, min: 1}),
    onlyId: Flags.boolean({summary: 'Print only the ids.'}),
  }

  async run(): Promise<ExecutionRecord[]> {
    const {flags} = await this.parse(ListExecutions)
    const api = await this.connect(flags)
    const workflowId = flags.workflow ? (await chooseWorkflow(api, flags.workflow)).id : undefined
    const executions = await api.executions({statuses: flags.status ?? STATUSES, workflowId}, flags.limit)
    if (executions.length === 0) this.note('There are no such executions.')
    else if (flags.onlyId) this.print(executions.map(({id}) => id))
    else {
      const rows = executionRows(executions, await api.workflows())
      const times = executions.map(({status, startedAt, stoppedAt}) =>
        isFinal(status) && startedAt && stoppedAt ? duration(Date.parse(stoppedAt) - Date.parse(startedAt)) : '-',
      )
      const awaited: string[] = []
      for (const execution of executions) awaited.push(await awaitedBy(execution, api))
      const last = (text = ''): string[] => (awaited.some(Boolean) ? [text] : [])
      this.print(
        table(
          ['ID', 'STATUS', 'WORKFLOW', 'MODE', 'CREATED', 'TOOK', ...last('WAITS FOR')],
          rows.map((row, at) => [...row, times[at] as string, ...last(awaited[at])]),
          [5],
        ),
      )
    }
    return executions
  }
}
