import {Flags} from '@oclif/core'
import {path} from '../../lib/cli/api/client.js'
import {chooseWorkflow} from '../../lib/cli/terminal/choosing.js'
import {ExportCommand} from '../../lib/cli/transfer/export-command.js'
import {exportFlags} from '../../lib/cli/transfer/flags.js'
import {exportOf} from '../../lib/cli/transfer/workflows.js'
import type {WorkflowRecord} from '../../lib/http/api/workflows.js'

export default class ExportWorkflow extends ExportCommand {
  static override summary = 'Write workflows as JSON that baton and n8n can import.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --id Quote --pretty',
    '<%= config.bin %> <%= command.id %> --backup --output ./workflows',
  ]
  static override flags = {
    ...exportFlags,
    id: Flags.string({summary: 'The id or name of one workflow.', helpValue: 'WORKFLOW'}),
    published: Flags.boolean({summary: 'Export the published version instead of the draft.'}),
    version: Flags.string({summary: 'Export this version.', dependsOn: ['id'], exclusive: ['published']}),
  }

  async run(): Promise<object> {
    const {flags} = await this.parse(ExportWorkflow)
    this.assertChosen(flags)
    const api = await this.connect(flags)
    const stored = flags.id
      ? [await api.get<WorkflowRecord>(path`/workflows/${(await chooseWorkflow(api, flags.id)).id}`)]
      : await api.list<WorkflowRecord>('/workflows')
    const records = (await Promise.all(stored.map((each) => exportOf(api, each, flags)))).flatMap((each) => each ?? [])
    return this.deliver(records, flags.published ? 'published workflow' : 'workflow', flags)
  }
}
