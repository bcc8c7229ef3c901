import {Flags} from '@oclif/core'
import type {ApiClient} from '../lib/cli/api/client.js'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {wrongUsage} from '../lib/cli/bases/base-command.js'
import {latestFlag} from '../lib/cli/execution/checkpoint.js'
import {type Filter, filterFlags, hasFilter, queryOf, readFilter, unresolvedFlag} from '../lib/cli/execution/filters.js'
import {cautionLines, groupLines, type Plan, parentLines, planOf, unresolvedIds} from '../lib/cli/retry/plan.js'
import * as report from '../lib/cli/retry/report.js'
import {Retrier, type Retry, type RetryOptions} from '../lib/cli/retry/retrier.js'
import {executionArg} from '../lib/cli/terminal/choosing.js'
import {LiveView} from '../lib/cli/terminal/live-view.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'
import {counted} from '../lib/cli/terminal/wording.js'

export default class RetryFailures extends ApiCommand {
  static override summary = 'Continue each unresolved failure from its newest checkpoint, once.'
  static override description =
    'Give ids, filters or both. It first says what it will do. What has finished is not repeated, so it is safe to interrupt, to run again, and to run while someone else does. It exits 1 if a retry was refused, or was seen to fail.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --workflow "Ship order" --since 2h --dry-run',
    '<%= config.bin %> <%= command.id %> --since 2h --search 503 --concurrency 5 --wait',
    '<%= config.bin %> <%= command.id %> 42 43 --latest',
  ]
  static override strict = false
  static override args = {id: executionArg}
  static override flags = {
    ...filterFlags,
    unresolved: unresolvedFlag,
    latest: latestFlag,
    concurrency: Flags.integer({summary: 'How many may be under way at once.', helpValue: 'N', default: 10, min: 1}),
    'dry-run': Flags.boolean({summary: 'Only say what would be retried.'}),
    wait: Flags.boolean({summary: 'Stay until each retry has ended or is waiting.'}),
    yes: yesFlag,
  }

  async run(): Promise<report.RetryRecord[]> {
    const {argv, flags} = await this.parse(RetryFailures)
    const {latest = false, wait = false, 'dry-run': isDryRun} = flags
    const ids = argv as string[]
    const wrong = ids.find((id) => !/^[1-9]\d{0,14}$/.test(id))
    if (wrong !== undefined) throw wrongUsage(`An execution's id is a number, not "${wrong}".`)
    if (ids.length === 0 && !hasFilter(flags))
      throw wrongUsage('Say what to retry: ids, a filter such as --since 1h, or --unresolved for every failure.')
    const filter = hasFilter(flags) ? await readFilter(flags) : undefined
    const api = await this.connect(flags)
    if (wait && !isDryRun) this.requireServer(api, '--wait')

    const {due, skipped} = await this.plan(api, ids, filter)
    const retries = due.map((checkpoint): Retry => ({checkpoint, outcome: 'planned'}))
    const failures = counted(due.length, 'failure')
    const plan = [
      `${isDryRun ? 'Would retry' : 'Retrying'} ${failures}:`,
      ...groupLines(due),
      ...cautionLines(due, latest),
    ]
    for (const line of report.reasonLines(skipped.map(({message}) => message))) this.note(line)
    if (due.length === 0) {
      this.print([filter ? 'No unresolved failure matches.' : 'There is nothing to retry.'])
      if (filter) for (const line of await parentLines(api, await queryOf(api, filter))) this.note(line)
    } else if (isDryRun) this.print(plan)
    else {
      for (const line of plan) this.note(line)
      await confirm(`Retry ${failures}?`, flags.yes)
      this.noteIfOffline(api)
      // With no server nothing ends, so there is nothing to wait for between them.
      await this.carryOut(api, retries, {latest, wait, concurrency: api.url ? flags.concurrency : retries.length})
    }
    if (report.refusalsOf(retries, skipped).length > 0 || retries.some(report.hasFailed)) process.exitCode = 1
    return report.recordsOf(retries, skipped)
  }

  private async plan(api: ApiClient, ids: readonly string[], filter: Filter | undefined): Promise<Plan> {
    if (!filter) return planOf(api, ids)
    const view = new LiveView(process.stderr)
    try {
      const showCount = (count: number): void => view.draw([`Found ${counted(count, 'failure')}…`])
      const found = await unresolvedIds(api, await queryOf(api, filter), showCount)
      const named = new Set(ids)
      const meant = named.size > 0 ? found.filter((id) => named.has(id)) : found
      return await planOf(api, meant, (count) =>
        view.draw([`Looked at ${count} of ${counted(meant.length, 'failure')}…`]),
      )
    } finally {
      view.clear()
    }
  }

  private async carryOut(
    api: ApiClient,
    retries: readonly Retry[],
    options: Omit<RetryOptions, 'signal' | 'onProgress'>,
  ): Promise<void> {
    const [view, signal] = [new LiveView(process.stderr), this.interruption()]
    const onProgress = (): void => view.draw([report.progressLine(retries)])
    try {
      await new Retrier(api, retries, {...options, signal, onProgress}).run()
    } finally {
      view.clear()
      this.print([`${report.tallyOf(retries)}.`])
    }
    this.print(await report.newFailureLines(api, retries))
    for (const line of report.reasonLines(report.refusalsOf(retries, []))) this.note(line)
    if (signal.aborted) this.refuse('Interrupted. Those under way go on, and the same command retries the rest.', 1)
  }
}
