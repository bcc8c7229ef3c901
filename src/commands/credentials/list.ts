import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {allCredentials} from '../../lib/cli/credentials/choosing.js'
import {plain, table} from '../../lib/cli/terminal/style.js'
import {relativeTime} from '../../lib/cli/terminal/wording.js'
import type {CredentialRecord} from '../../lib/http/api/credentials.js'

export default class CredentialsList extends ApiCommand {
  static override summary = 'List credentials, without their fields.'
  static override examples = ['<%= config.bin %> <%= command.id %> --json']

  async run(): Promise<CredentialRecord[]> {
    const {flags} = await this.parse(CredentialsList)
    const credentials = await allCredentials(await this.connect(flags))
    const rows = credentials.map(({id, name, type, updatedAt}) => [
      plain(id),
      plain(name),
      plain(type),
      relativeTime(updatedAt),
    ])
    if (rows.length > 0) this.print(table(['ID', 'NAME', 'TYPE', 'CHANGED'], rows))
    else this.note('There are no credentials.')
    return credentials
  }
}
