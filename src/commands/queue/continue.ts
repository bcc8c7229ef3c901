import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {counted} from '../../lib/cli/terminal/wording.js'
import type {StatusRecord} from '../../lib/http/api/instance.js'

export default class QueueContinue extends ApiCommand {
  static override summary = 'Start executions again after a pause.'
  static override examples = ['<%= config.bin %> <%= command.id %>']

  async run(): Promise<Pick<StatusRecord, 'paused' | 'executions'>> {
    const {flags} = await this.parse(QueueContinue)
    const api = await this.connect(flags)
    const {paused, executions} = await api.post<StatusRecord>('/queue/continue')
    this.print([`The queue is no longer paused, and holds ${counted(executions.new, 'execution')}.`])
    return {paused, executions}
  }
}
