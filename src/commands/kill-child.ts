import {Args, Flags} from '@oclif/core'
import {ApiCommand} from '../lib/cli/bases/api-command.js'
import {chooseChild, type KillReport, killChild, killLines, killQuestion, SIGNALS} from '../lib/cli/cluster/children.js'
import {requireUnlessAsking} from '../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'

export default class KillChild extends ApiCommand {
  static override summary = 'End one child of the hypervisor, and report what was lost and what replaced it.'
  static override description =
    'The hypervisor sends the signal, and only ever to a child of its own. When several children match, a terminal offers a list; otherwise the one that runs the fewest executions is taken.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> --execution 42',
    '<%= config.bin %> <%= command.id %> --leader --yes',
    '<%= config.bin %> <%= command.id %> --role worker --signal SIGTERM',
  ]
  static override args = {pid: Args.integer({description: 'The pid of a child', ignoreStdin: true})}
  static override flags = {
    role: Flags.string({summary: 'A child with this role.', options: ['worker', 'main', 'webhook']}),
    leader: Flags.boolean({summary: 'The main that leads.'}),
    execution: Flags.string({summary: 'The worker that runs this execution.', helpValue: 'EXECUTION'}),
    signal: Flags.option({
      summary: 'SIGTERM lets it drain; SIGSTOP freezes it.',
      options: SIGNALS,
      default: 'SIGKILL' as const,
    })(),
    yes: yesFlag,
  }

  async run(): Promise<KillReport> {
    const {args, flags} = await this.parse(KillChild)
    const isChosen = args.pid !== undefined || flags.role || flags.leader || flags.execution
    requireUnlessAsking(isChosen, 'a pid, --role, --leader or --execution')
    const api = await this.connect(flags)
    const child = await chooseChild(api, {...flags, pid: args.pid})
    await confirm(killQuestion(child, flags.signal), flags.yes)
    const report = await killChild(api, child, flags.signal)
    this.print(killLines(report))
    return report
  }
}
