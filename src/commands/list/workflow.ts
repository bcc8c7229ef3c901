import {Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {plain, style, table} from '../../lib/cli/terminal/style.js'
import type {WorkflowSummary} from '../../lib/http/api/operator.js'

export default class ListWorkflow extends ApiCommand {
  static override summary = 'List workflows.'
  static override description = 'A terminal gets a table. Anything else gets a line of "id|name" for each, as from n8n.'
  static override hiddenAliases = ['list:workflows']
  static override examples = ['<%= config.bin %> <%= command.id %> --active true --onlyId']
  static override flags = {
    active: Flags.string({summary: 'Only those that are published, or only the others.', options: ['true', 'false']}),
    onlyId: Flags.boolean({summary: 'Print only the ids.'}),
  }

  async run(): Promise<WorkflowSummary[]> {
    const {flags} = await this.parse(ListWorkflow)
    const api = await this.connect(flags)
    const workflows = (await api.workflows()).filter(({active}) => !flags.active || flags.active === `${active}`)
    if (flags.onlyId) this.print(workflows.map(({id}) => plain(id)))
    else if (!process.stdout.isTTY) this.print(workflows.map(({id, name}) => plain(`${id}|${name}`)))
    else
      this.print(
        table(
          ['ID', 'NAME', 'STATE'],
          workflows.map((each) => [plain(each.id), plain(each.name, 60), stateOf(each)]),
        ),
      )
    return workflows
  }
}

function stateOf({active, isArchived, hasUnpublishedDraft}: WorkflowSummary): string {
  if (hasUnpublishedDraft) return `${style.green('published')}, ${style.yellow('but not its draft')}`
  return active ? style.green('published') : style.dim(isArchived ? 'archived' : 'draft')
}
