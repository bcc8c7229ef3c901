import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {counted} from '../../lib/cli/terminal/wording.js'
import type {StatusRecord} from '../../lib/http/api/instance.js'

export default class QueuePause extends ApiCommand {
  static override summary = 'Start no new executions, for maintenance.'
  static override description =
    'Running executions finish. Webhooks, schedules and "enqueue" are still accepted and stored. The pause is kept in the database, so it holds in every process and across restarts.'
  static override examples = ['<%= config.bin %> <%= command.id %>']

  async run(): Promise<Pick<StatusRecord, 'paused' | 'executions'>> {
    const {flags} = await this.parse(QueuePause)
    const api = await this.connect(flags)
    const {paused, executions} = await api.post<StatusRecord>('/queue/pause')
    this.print([
      `Paused, with ${counted(executions.running, 'execution')} still running. "baton queue:continue" ends the pause.`,
    ])
    return {paused, executions}
  }
}
