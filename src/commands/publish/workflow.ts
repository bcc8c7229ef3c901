import {Flags} from '@oclif/core'
import {path} from '../../lib/cli/api/client.js'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {chooseWorkflow, requireUnlessAsking} from '../../lib/cli/terminal/choosing.js'
import {plain} from '../../lib/cli/terminal/style.js'
import type {WorkflowRecord} from '../../lib/http/api/workflows.js'

export default class PublishWorkflow extends ApiCommand {
  static override summary = "Publish a workflow's draft, or an earlier version."
  static override description = 'When the command returns, every running process serves it. No restart is needed.'
  static override examples = ['<%= config.bin %> <%= command.id %> --id "Refund approval"']
  static override flags = {
    id: Flags.string({summary: 'The id or name of the workflow.', helpValue: 'WORKFLOW'}),
    versionId: Flags.string({summary: 'The version to publish, instead of the draft.'}),
  }

  async run(): Promise<WorkflowRecord> {
    const {flags} = await this.parse(PublishWorkflow)
    requireUnlessAsking(flags.id, '--id')
    const api = await this.connect(flags)
    const {id} = await chooseWorkflow(api, flags.id)
    const workflow = await api.post<WorkflowRecord>(path`/workflows/${id}/publish`, {versionId: flags.versionId})
    this.print([plain(`Published "${workflow.name}" (${id}), version ${workflow.activeVersionId}.`)])
    return workflow
  }
}
