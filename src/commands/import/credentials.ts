import {Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {columns, plain} from '../../lib/cli/terminal/style.js'
import {counted} from '../../lib/cli/terminal/wording.js'
import {readCredentials, readKeyFile} from '../../lib/cli/transfer/credentials.js'
import {importFlags} from '../../lib/cli/transfer/flags.js'
import type {ImportedCredential} from '../../lib/http/api/transfer.js'
import {BatonError} from '../../lib/support/errors.js'

export default class ImportCredentials extends ApiCommand {
  static override summary = "Store credentials from n8n's export files, plain or encrypted: all of them, or none."
  static override description =
    "Encrypted ones are opened with the instance's key, or with the one in --key-file. A wrong key is refused at once. A stored credential keeps OAuth tokens that are newer than its file's."
  static override examples = [
    '<%= config.bin %> <%= command.id %> --input credentials.json --key-file ~/.n8n/config',
    '<%= config.bin %> <%= command.id %> --input ./credentials',
  ]
  static override flags = {
    ...importFlags,
    'key-file': Flags.string({
      summary: "The key that they were encrypted with, or n8n's config file.",
      helpValue: 'FILE',
    }),
    include: Flags.string({
      summary: 'Read only these properties of each, separated by commas.',
      exclusive: ['exclude'],
    }),
    exclude: Flags.string({summary: 'Leave out these properties of each, such as "id".'}),
    'replace-tokens': Flags.boolean({summary: "Take each file's OAuth tokens, even in place of newer ones."}),
  }

  async run(): Promise<ImportedCredential[]> {
    const {flags} = await this.parse(ImportCredentials)
    let credentials = await readCredentials(flags.input, flags)
    try {
      if (flags['key-file']) {
        const key = await readKeyFile(flags['key-file'])
        const {decryptFields} = await import('../../lib/support/n8n-cipher.js')
        credentials = credentials.map((credential) => ({...credential, data: decryptFields(credential, key)}))
      }
      const api = await this.connect(flags, {create: true})
      const path = `/import/credentials${flags['replace-tokens'] ? '?replaceTokens=true' : ''}`
      const imported = await api.post<ImportedCredential[]>(path, credentials)
      const rows = imported.map(({id, name, type, isKnownType, keptTokens}) => [
        plain(id),
        plain(name, 60),
        plain(type),
        [keptTokens && 'kept its newer tokens', !isKnownType && 'no installed package defines this type']
          .filter(Boolean)
          .join('; '),
      ])
      this.print([...columns(rows), `Imported ${counted(imported.length, 'credential')}.`])
      return imported
    } catch (cause) {
      if (!(cause instanceof BatonError) || cause.code !== 'wrong-key') throw cause
      const message = `${flags.input}: ${cause.message} Give its encryption key with --key-file. Nothing was imported.`
      throw new BatonError(cause.refusal, cause.code, message, {cause})
    }
  }
}
