import {Args, Flags} from '@oclif/core'
import {BaseCommand, wrongUsage} from '../../lib/cli/bases/base-command.js'
import {RESTART_NOTE, withProgress} from '../../lib/cli/packages/progress.js'
import {confirm, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {plain} from '../../lib/cli/terminal/style.js'
import {counted} from '../../lib/cli/terminal/wording.js'
import type {Settings} from '../../lib/config/settings.js'
import type {PackageSummary} from '../../lib/packages/manager.js'
import {createLogger} from '../../lib/support/log.js'

export default class PackagesInstall extends BaseCommand {
  static override summary = 'Install packages of n8n nodes, for baton to host.'
  static override description =
    "Each package's licence is shown first. An installed package runs with your rights, so install only what you trust."
  static override examples = [
    '<%= config.bin %> <%= command.id %> n8n-nodes-base',
    '<%= config.bin %> <%= command.id %> --for ./workflows',
    '<%= config.bin %> <%= command.id %> ./n8n-nodes-acme-1.2.0.tgz --yes',
  ]
  static override enableJsonFlag = true
  static override args = {
    name: Args.string({
      description: 'NAME, NAME@VERSION, a folder or a tarball',
      multiple: true,
      ignoreStdin: true,
    }),
  }
  static override flags = {
    for: Flags.string({
      summary: "Install what this folder's workflows need and is not installed yet.",
      helpValue: 'DIR',
    }),
    'allow-scripts': Flags.boolean({summary: 'Run the install scripts of the packages and their dependencies.'}),
    yes: yesFlag,
  }

  async run(): Promise<PackageSummary[]> {
    const {args, flags} = await this.parse(PackagesInstall)
    if (!args.name?.length && !flags.for) throw wrongUsage('Give the names of packages, or a folder with --for.')
    const settings = (await import('../../lib/config/settings.js')).readSettings()
    const manager = new (await import('../../lib/packages/manager.js')).PackageManager(settings.nodes)
    const names = [...(args.name ?? []), ...(flags.for ? await this.neededBy(flags.for, settings) : [])]
    if (names.length === 0) {
      this.note('There is nothing to install.')
      return []
    }
    const before = manager.list()
    const offers = await Promise.all([...new Set(names)].map((name) => manager.lookUp(name)))
    for (const {name, version, license} of offers) this.note(`${name}@${version}, licence: ${license}`)
    await confirm('Accept these terms, and let this code run with your rights?', flags.yes)

    const options = {scripts: flags['allow-scripts'], signal: this.interruption()}
    const log = createLogger({...settings.log, level: 'silent'})
    const installed = await withProgress(`Installing into ${settings.nodes.packages}`, (onFetch) =>
      manager.install(offers, log, {...options, onFetch}),
    )
    this.print(
      installed.map(({name, version, nodes}) => plain(`Installed ${name}@${version}, with ${counted(nodes, 'node')}.`)),
    )
    if (installed.some(({name}) => before.some((each) => each.name === name))) this.note(RESTART_NOTE)
    return installed
  }

  private async neededBy(folder: string, settings: Settings): Promise<string[]> {
    const {names, unknown} = await (await import('../../lib/cli/packages/needed.js')).packagesNeededBy(folder, settings)
    for (const name of unknown) this.refuse(`"${name}" is not the name of a package of nodes; install it yourself.`, 1)
    return names
  }
}
