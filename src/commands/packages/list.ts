import {BaseCommand} from '../../lib/cli/bases/base-command.js'
import {plain, table} from '../../lib/cli/terminal/style.js'
import type {PackageSummary} from '../../lib/packages/manager.js'

export default class PackagesList extends BaseCommand {
  static override summary = 'List the installed packages of n8n nodes.'
  static override examples = ['<%= config.bin %> <%= command.id %> --json']
  static override enableJsonFlag = true

  async run(): Promise<PackageSummary[]> {
    await this.parse(PackagesList)
    const {nodes} = (await import('../../lib/config/settings.js')).readSettings()
    const installed = new (await import('../../lib/packages/manager.js')).PackageManager(nodes).list()
    const rows = installed.map((each) =>
      [each.name, each.version, each.nodes, each.license.split(':')[0]].map((cell) => plain(cell)),
    )
    if (rows.length > 0) this.print(table(['NAME', 'VERSION', 'NODES', 'LICENCE'], rows, [2]))
    else this.note(`No packages are installed in ${nodes.packages}.`)
    return installed
  }
}
