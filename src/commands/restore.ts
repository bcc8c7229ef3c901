import {Args} from '@oclif/core'
import type {RestoreSummary} from '../lib/cli/backup/backup.js'
import {BaseCommand} from '../lib/cli/bases/base-command.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'
import {plain} from '../lib/cli/terminal/style.js'

export default class Restore extends BaseCommand {
  static override summary = "Put a backup in the place of this instance's data. The server must be stopped."
  static override description =
    'The backup and the encryption key are checked first, and the data that was there is moved aside, not deleted. With the next server, what was waiting waits on, what was queued starts, and what was running ends as crashed.'
  static override examples = ['<%= config.bin %> <%= command.id %> /backups/baton-monday.sqlite']
  static override enableJsonFlag = true
  static override args = {
    file: Args.string({description: 'A file that "backup" wrote', required: true, ignoreStdin: true}),
  }
  static override flags = {yes: yesFlag}

  async run(): Promise<RestoreSummary> {
    const {args, flags} = await this.parse(Restore)
    const settings = (await import('../lib/config/settings.js')).readSettings()
    const {restore} = await import('../lib/cli/backup/backup.js')
    const summary = await restore(settings, args.file, () =>
      confirm(`Replace the data in ${plain(settings.home)}?`, flags.yes),
    )
    const aside = summary.replaced ? ` The earlier data is in ${summary.replaced}.` : ''
    this.print([plain(`Restored the backup of ${summary.createdAt} to ${settings.home}.${aside}`)])
    return summary
  }
}
