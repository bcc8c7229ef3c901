import {Args, Flags} from '@oclif/core'
import type {BackupSummary} from '../lib/cli/backup/backup.js'
import {BaseCommand} from '../lib/cli/bases/base-command.js'
import {plain} from '../lib/cli/terminal/style.js'
import {counted} from '../lib/cli/terminal/wording.js'

export default class Backup extends BaseCommand {
  static override summary = 'Copy a SQLite instance, with its files, into one file. The server can keep running.'
  static override description =
    "The copy shows one moment, waiting executions included. Run it on the instance's host. For PostgreSQL, use pg_dump."
  static override examples = ['<%= config.bin %> <%= command.id %> /backups/baton-monday.sqlite']
  static override enableJsonFlag = true
  static override args = {file: Args.string({description: 'The file to write', required: true, ignoreStdin: true})}
  static override flags = {
    'include-key': Flags.boolean({
      summary: 'Put the encryption key in too. Whoever has the file can then read the credentials.',
    }),
  }

  async run(): Promise<BackupSummary> {
    const {args, flags} = await this.parse(Backup)
    const settings = (await import('../lib/config/settings.js')).readSettings()
    if (settings.instanceUrl) this.note(`BATON_URL plays no part here: this is a backup of ${settings.home}.`)
    const {backUp} = await import('../lib/cli/backup/backup.js')
    const summary = await backUp(settings, args.file, {includeKey: flags['include-key'], signal: this.interruption()})
    this.print([
      `Wrote ${plain(summary.file)}: ${counted(summary.bytes, 'byte')}, with ${counted(summary.files, 'binary file')}.`,
    ])
    if (!summary.includesKey) this.note('The encryption key is not in it, and a restore needs that too.')
    return summary
  }
}
