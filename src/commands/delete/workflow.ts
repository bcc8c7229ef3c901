import {Flags} from '@oclif/core'
import {path} from '../../lib/cli/api/client.js'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {wrongUsage} from '../../lib/cli/bases/base-command.js'
import {chooseWorkflow, requireUnlessAsking, workflowArg} from '../../lib/cli/terminal/choosing.js'
import {canAsk, confirm, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {plain} from '../../lib/cli/terminal/style.js'
import type {WorkflowSummary} from '../../lib/http/api/operator.js'
import type {Dependent} from '../../lib/runtime/workflows/publishing.js'
import {BatonError} from '../../lib/support/errors.js'

export default class DeleteWorkflow extends ApiCommand {
  static override summary = 'Delete a workflow, with its history and executions.'
  static override description =
    'Its unfinished executions are stopped. Off a terminal, one that is published, or that a published one uses, needs --yes. To keep the executions, use "unpublish:workflow".'
  static override examples = [
    '<%= config.bin %> <%= command.id %> Quote',
    '<%= config.bin %> <%= command.id %> --id 8fKq2LmZx01AbCdE --yes',
  ]
  static override args = {workflow: workflowArg}
  static override flags = {
    id: Flags.string({summary: 'The id or name of the workflow, in place of the argument.', helpValue: 'WORKFLOW'}),
    yes: yesFlag,
  }

  async run(): Promise<WorkflowSummary & {usedBy: Dependent[]}> {
    const {args, flags} = await this.parse(DeleteWorkflow)
    if (args.workflow && flags.id) throw wrongUsage('Name the workflow once: as the argument, or with --id.')
    const given = args.workflow ?? flags.id
    requireUnlessAsking(given, 'the id or name of a workflow')
    const api = await this.connect(flags)
    const workflow = await chooseWorkflow(api, given)
    const {id, name, active} = workflow
    const usedBy = await api.get<Dependent[]>(path`/workflows/${id}/dependents`)
    for (const user of usedBy) this.note(`"${user.name}" (${user.id}) is published, and uses it as its ${user.use}.`)
    if (!flags.yes && !canAsk()) {
      if (usedBy.length > 0)
        throw new BatonError('conflict', 'in-use', `"${name}" is in use. To delete it all the same, pass --yes.`)
      if (active)
        throw new BatonError('conflict', 'published', `"${name}" is published. Unpublish it first, or pass --yes.`)
    }
    const what = plain(`"${name}" (${id})${active ? ', which is published,' : ''} with all its executions`)
    await confirm(`Delete ${what}?`, flags.yes)
    if (active) await api.post(path`/workflows/${id}/unpublish`)
    await api.call('DELETE', path`/workflows/${id}`)
    this.print([plain(`Deleted "${name}" (${id}).`)])
    return {...workflow, active: false, usedBy}
  }
}
