import {Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {filterFlags, queryOf, readFilter, unresolvedFlag} from '../../lib/cli/execution/filters.js'
import {ExecutionTable, findAll, type Listing, totalLine} from '../../lib/cli/execution/listing.js'
import {type Reading, watch} from '../../lib/cli/terminal/watching.js'
import type {ListedExecution} from '../../lib/http/api/execution-list.js'
import {STATUSES} from '../../lib/store/execution-row.js'

export default class ListExecutions extends ApiCommand {
  static override summary = 'List executions, newest first.'
  static override description =
    'A row shows the node that failed and its error, or what the execution waits for. The total goes to standard error.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --since 15m --unresolved',
    '<%= config.bin %> <%= command.id %> --data order=4711',
    '<%= config.bin %> <%= command.id %> --since 2d --search "ada@example.com"',
    '<%= config.bin %> <%= command.id %> --status error,crashed',
    '<%= config.bin %> <%= command.id %> --workflow Quote --limit 500 --json',
  ]
  static override flags = {
    status: Flags.option({
      summary: 'Only these statuses, separated by commas.',
      options: STATUSES,
      multiple: true,
      delimiter: ',',
      helpGroup: 'FILTER',
    })(),
    ...filterFlags,
    unresolved: unresolvedFlag,
    limit: Flags.integer({summary: 'How many at most.', default: 20, min: 1}),
    onlyId: Flags.boolean({summary: 'Print only the ids.'}),
    watch: Flags.boolean({char: 'w', summary: 'Refresh each second, until Ctrl-C.', exclusive: ['onlyId']}),
  }

  async run(): Promise<ListedExecution[] | undefined> {
    const {flags} = await this.parse(ListExecutions)
    const {limit, status: statuses = STATUSES} = flags
    const list = async (show: (lines: string[]) => void, signal?: AbortSignal): Promise<Listing> => {
      const filter = await readFilter(flags)
      const api = await this.connect(flags)
      const table = new ExecutionTable(api)
      const onFound = async (found: ListedExecution[]): Promise<void> => {
        if (!this.jsonEnabled()) show(flags.onlyId ? found.map(({id}) => id) : await table.add(found))
      }
      return findAll(api, {...(await queryOf(api, filter)), statuses}, limit, onFound, signal)
    }
    if (flags.watch) {
      const interrupted = this.interruption()
      // Each reading takes its ages from the present, and looks for the server anew.
      const read = async (): Promise<Reading> => {
        const lines: string[] = []
        const listing = await list((more) => lines.push(...more), interrupted).finally(() => this.disconnect())
        return {json: listing.executions, lines: [totalLine(listing, limit), ...lines]}
      }
      return void (await watch(read, this.jsonEnabled(), interrupted))
    }
    const listing = await list((lines) => this.print(lines))
    const isForPeople = !flags.onlyId && !this.jsonEnabled()
    if (isForPeople || [0, limit].includes(listing.executions.length)) this.note(totalLine(listing, limit))
    return listing.executions
  }
}
