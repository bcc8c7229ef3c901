import {Flags} from '@oclif/core'
import {path} from '../lib/cli/api/client.js'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {differenceLines} from '../lib/cli/deploy/difference-lines.js'
import {messageFlag} from '../lib/cli/deploy/message.js'
import {shortVersion} from '../lib/cli/deploy/report.js'
import {chooseWorkflow, requireUnlessAsking, workflowArg} from '../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'
import {plain} from '../lib/cli/terminal/style.js'
import type {Rollback as Result} from '../lib/runtime/workflows/deploy/history.js'

export default class Rollback extends ApiCommand {
  static override summary = 'Publish the version that a workflow had before.'
  static override description =
    'Each rollback goes one step further back. Executions that exist already keep their version. The next deploy of the folder undoes it, so revert the file too.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> Quote',
    '<%= config.bin %> <%= command.id %> Quote --to 3f9a1c2e --message "Totals were wrong" --yes',
  ]
  static override args = {workflow: workflowArg}
  static override flags = {
    to: Flags.string({summary: 'A version that "history" lists, instead of the one before.', helpValue: 'VERSION'}),
    message: messageFlag,
    yes: yesFlag,
  }

  async run(): Promise<Result> {
    const {args, flags} = await this.parse(Rollback)
    requireUnlessAsking(args.workflow, 'the id or name of a workflow')
    const api = await this.connect(flags)
    const {id, name} = await chooseWorkflow(api, args.workflow)
    const route = path`/workflows/${id}/rollback`
    const preview = await api.get<Result>(route, {to: flags.to})
    const [workflow, version] = [`"${plain(name)}"`, `version ${shortVersion(preview.to)}`]
    if (preview.from === preview.to) {
      this.print([`${workflow} is at ${version} already.`])
      return preview
    }
    this.print(differenceLines(preview.differences))
    await confirm(`Roll ${workflow} back to ${version}?`, flags.yes)
    const result = await api.post<Result>(route, {to: preview.to, message: flags.message})
    this.print([`Rolled ${workflow} back to ${version}.`])
    return result
  }
}
