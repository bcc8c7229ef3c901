import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {allKeys} from '../../lib/cli/keys/choosing.js'
import {plain, table} from '../../lib/cli/terminal/style.js'
import {relativeTime} from '../../lib/cli/terminal/wording.js'
import type {KeyRecord} from '../../lib/http/api/keys.js'

export default class KeysList extends ApiCommand {
  static override summary = 'List the names of the API keys, and what each may do.'
  static override examples = ['<%= config.bin %> <%= command.id %> --json']

  async run(): Promise<KeyRecord[]> {
    const {flags} = await this.parse(KeysList)
    const keys = await allKeys(await this.connect(flags))
    const rows = keys.map(({name, readOnly, createdAt}) => [
      plain(name),
      readOnly ? 'read-only' : 'full',
      relativeTime(createdAt),
    ])
    if (keys.length > 0) this.print(table(['NAME', 'ACCESS', 'CREATED'], rows))
    else this.note("There is no key but the instance's own.")
    return keys
  }
}
