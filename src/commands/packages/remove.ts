import {Args} from '@oclif/core'
import {BaseCommand} from '../../lib/cli/bases/base-command.js'
import {RESTART_NOTE} from '../../lib/cli/packages/progress.js'
import {confirm, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {plain} from '../../lib/cli/terminal/style.js'

export default class PackagesRemove extends BaseCommand {
  static override summary = 'Remove installed packages of n8n nodes.'
  static override description =
    'Workflows and credentials are kept. Unpublish those that use the nodes first, so that their webhooks are taken back.'
  static override examples = ['<%= config.bin %> <%= command.id %> n8n-nodes-acme']
  static override enableJsonFlag = true
  static override args = {
    name: Args.string({description: 'Names of installed packages', required: true, multiple: true, ignoreStdin: true}),
  }
  static override flags = {yes: yesFlag}

  async run(): Promise<{name: string}[]> {
    const {args, flags} = await this.parse(PackagesRemove)
    const {nodes} = (await import('../../lib/config/settings.js')).readSettings()
    const manager = new (await import('../../lib/packages/manager.js')).PackageManager(nodes)
    manager.assertInstalled(args.name)
    await confirm(
      plain(`Remove ${args.name.join(', ')}? Workflows that use these nodes will no longer run.`),
      flags.yes,
    )
    await manager.remove(args.name, {signal: this.interruption()})
    this.print(args.name.map((name) => plain(`Removed ${name}.`)))
    this.note(RESTART_NOTE)
    return args.name.map((name) => ({name}))
  }
}
