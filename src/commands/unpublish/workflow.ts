import {Flags} from '@oclif/core'
import {path} from '../../lib/cli/api/client.js'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {chooseWorkflow, requireUnlessAsking} from '../../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {plain} from '../../lib/cli/terminal/style.js'
import {some} from '../../lib/cli/terminal/wording.js'
import type {WorkflowSummary} from '../../lib/http/api/operator.js'

export default class UnpublishWorkflow extends ApiCommand {
  static override summary = "Turn off a workflow's webhooks and schedules."
  static override description =
    'It holds in every process when the command returns. Executions that exist already go on.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --id Quote',
    '<%= config.bin %> <%= command.id %> --all --yes',
  ]
  static override flags = {
    id: Flags.string({summary: 'The id or name of the workflow.', helpValue: 'WORKFLOW'}),
    all: Flags.boolean({summary: 'Unpublish every workflow.', exclusive: ['id']}),
    yes: yesFlag,
  }

  async run(): Promise<WorkflowSummary[]> {
    const {flags} = await this.parse(UnpublishWorkflow)
    requireUnlessAsking(flags.id ?? flags.all, '--id or --all')
    const api = await this.connect(flags)
    const chosen = flags.all
      ? (await api.workflows()).filter(({active}) => active)
      : [await chooseWorkflow(api, flags.id)]
    if (chosen.length === 0) this.note('No workflow is published.')
    else await confirm(`Unpublish ${some(chosen.map(({name}) => `"${plain(name)}"`))}?`, flags.yes)
    for (const {id, name} of chosen) {
      await api.post(path`/workflows/${id}/unpublish`)
      this.print([plain(`Unpublished "${name}" (${id}).`)])
    }
    return chosen.map((workflow) => ({...workflow, active: false}))
  }
}
