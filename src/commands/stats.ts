import {Flags} from '@oclif/core'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {readTime} from '../lib/cli/execution/times.js'
import {statsLines} from '../lib/cli/stats/report.js'
import type {WorkflowStats} from '../lib/runtime/observe/stats.js'

export default class Stats extends ApiCommand {
  static override summary = 'Show which workflows are slow, failing or costly.'
  static override description =
    'It counts every run that has ended, also those that were pruned or never saved. The commonest errors are those of the stored failures.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --since 1h',
    '<%= config.bin %> <%= command.id %> --since 30d --json',
  ]
  static override flags = {
    since: Flags.string({summary: 'An age or a time: 15m, 09:30, 2026-03-01.', helpValue: 'TIME', default: '24h'}),
  }

  async run(): Promise<WorkflowStats[]> {
    const {flags} = await this.parse(Stats)
    const since = new Date(await readTime(flags.since, 'since', Date.now())).toISOString()
    const api = await this.connect(flags)
    const workflows = await api.get<WorkflowStats[]>('/stats', {since})
    if (workflows.length === 0) this.note(`No execution has ended since ${since}.`)
    else this.print(statsLines(workflows))
    return workflows
  }
}
