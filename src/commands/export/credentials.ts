import {Flags} from '@oclif/core'
import {settingsAt} from '../../lib/cli/bases/api-command.js'
import {ExportCommand} from '../../lib/cli/transfer/export-command.js'
import {exportFlags} from '../../lib/cli/transfer/flags.js'
import type {ExportedCredential} from '../../lib/http/api/transfer.js'
import {BatonError} from '../../lib/support/errors.js'

export default class ExportCredentials extends ExportCommand {
  static override summary = 'Write credentials as JSON that baton and n8n can import.'
  static override description =
    "They are encrypted with the instance's key, in n8n's format. --decrypted needs that key on this machine: the API key alone never opens them."
  static override examples = [
    '<%= config.bin %> <%= command.id %> --all --output credentials.json',
    '<%= config.bin %> <%= command.id %> --id 8fKq2LmZx01AbCdE --decrypted',
  ]
  static override flags = {
    ...exportFlags,
    id: Flags.string({summary: 'The id of one credential.'}),
    decrypted: Flags.boolean({summary: 'Write the secrets as plain text.'}),
  }

  async run(): Promise<object> {
    const {flags} = await this.parse(ExportCredentials)
    this.assertChosen(flags)
    const api = await this.connect(flags)
    const records = (await api.get<ExportedCredential[]>('/export/credentials')).filter(
      ({id}) => !flags.id || id === flags.id,
    )
    if (flags.id && records.length === 0)
      throw new BatonError('notFound', 'no-credential', `There is no credential ${flags.id}.`)
    if (!flags.decrypted) return this.deliver(records, 'credential', flags)

    const key = (await import('../../lib/config/home.js')).existingEncryptionKey(await settingsAt(flags.url))
    const {decryptFields} = await import('../../lib/support/n8n-cipher.js')
    return this.deliver(
      records.map((record) => ({...record, data: decryptFields(record, key)})),
      'credential',
      flags,
    )
  }
}
