import {Flags} from '@oclif/core'
import {BaseCommand} from '../lib/cli/bases/base-command.js'
import type {RotationSummary} from '../lib/cli/encryption/rotate.js'
import {confirm, yesFlag} from '../lib/cli/terminal/prompts.js'
import {counted} from '../lib/cli/terminal/wording.js'

export default class RotateEncryptionKey extends BaseCommand {
  static override summary = 'Seal everything anew with another encryption key. The server must be stopped.'
  static override description =
    "Run it with the server's settings. Resume URLs stay valid. If it is interrupted, the old key still works, and you can run it again."
  static override examples = [
    'openssl rand -base64 32 > next-key && <%= config.bin %> <%= command.id %> --key-file next-key',
  ]
  static override enableJsonFlag = true
  static override flags = {
    'key-file': Flags.string({summary: 'A file that holds the new key.', helpValue: 'FILE', required: true}),
    yes: yesFlag,
  }

  async run(): Promise<RotationSummary> {
    const {flags} = await this.parse(RotateEncryptionKey)
    const settings = (await import('../lib/config/settings.js')).readSettings()
    const {rotateKey} = await import('../lib/cli/encryption/rotate.js')
    const summary = await rotateKey(settings, flags['key-file'], () =>
      confirm('Replace the encryption key? The old one will no longer open this database.', flags.yes),
    )
    const sealed = `${counted(summary.credentials, 'credential')} and ${counted(summary.results, 'saved result')}`
    this.print([summary.rotated ? `Sealed ${sealed} with the new key.` : 'The database has this key already.'])
    if (summary.keySource === 'setting') this.note('Set N8N_ENCRYPTION_KEY to the new key for every process.')
    else if (summary.rotated) this.note(`The key in ${settings.home} is now the new one.`)
    if (summary.rotated) this.note('Keep the old key for as long as you keep earlier backups and exports.')
    return summary
  }
}
