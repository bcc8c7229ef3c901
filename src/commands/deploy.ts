import {Args, Flags} from '@oclif/core'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {messageFlag} from '../lib/cli/deploy/message.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'
import type {Plan} from '../lib/runtime/workflows/deploy/deployer.js'
import type {WorkflowOutcome} from '../lib/runtime/workflows/deploy/plan.js'
import {BatonError} from '../lib/support/errors.js'

export default class Deploy extends ApiCommand {
  static override summary = 'Make the instance match a folder of workflows: wholly, or not at all.'
  static override description =
    'It shows what changes, by node and parameter. Nothing changes unless every credential, variable, table, package and sub-workflow is there. On a terminal it asks before it replaces or unpublishes a workflow.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> ./workflows --dry-run',
    '<%= config.bin %> <%= command.id %> ./workflows --prune --message "Raise the discount" --url https://flows.example.com',
  ]
  static override args = {
    dir: Args.string({description: 'A folder to read recursively, or one file', required: true, ignoreStdin: true}),
  }
  static override flags = {
    'dry-run': Flags.boolean({summary: 'Show and check the changes, and make none.'}),
    prune: Flags.boolean({summary: 'Unpublish the workflows that the folder lacks. Their executions are kept.'}),
    'prune-limit': Flags.integer({
      summary: 'The most workflows that --prune may unpublish. By default, half of those that are published.',
      helpValue: 'N',
      min: 0,
      dependsOn: ['prune'],
    }),
    message: messageFlag,
    yes: yesFlag,
  }

  async run(): Promise<Pick<WorkflowOutcome, 'id' | 'name' | 'change'>[]> {
    const {args, flags} = await this.parse(Deploy)
    const {obstacleLines, planLines, tally} = await import('../lib/cli/deploy/report.js')
    const folder = await (await import('../lib/workflow/folder.js')).readFolder(args.dir)
    if (folder.workflows.length === 0)
      throw new BatonError('notFound', 'no-workflow', `${args.dir}: it holds no workflow, so nothing was deployed.`)
    const api = await this.connect(flags, {create: true})
    const request = {...folder, prune: flags.prune, pruneLimit: flags['prune-limit']}

    const {workflows, digest} = await api.post<Plan>('/deploy/plan', request)
    this.print(planLines(workflows))
    const obstacles = obstacleLines(workflows)
    for (const line of obstacles) this.note(line)
    if (obstacles.length > 0) throw new BatonError('invalid', 'cannot-deploy', 'Nothing was deployed.')

    if (flags['dry-run']) this.print([`Dry run: ${tally(workflows)}. Nothing was deployed.`])
    else {
      const isDestructive = workflows.some(({change}) => change === 'changed' || change === 'removed')
      if (isDestructive) await confirm(`Deploy with ${tally(workflows)}?`, flags.yes)
      await api.post('/deploy', {...request, message: flags.message, expect: digest})
      this.print([`Deployed: ${tally(workflows)}.`])
      if (!api.url) this.note('No server is running, so this takes effect with the next one.')
    }
    return workflows.map(({id, name, change}) => ({id, name, change}))
  }
}
