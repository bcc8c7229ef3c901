import {path} from '../../lib/cli/api/client.js'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {chooseKey, keyArg} from '../../lib/cli/keys/choosing.js'
import {requireUnlessAsking} from '../../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {plain} from '../../lib/cli/terminal/style.js'
import type {KeyRecord} from '../../lib/http/api/keys.js'

export default class KeysRevoke extends ApiCommand {
  static override summary = 'Revoke an API key. Every main refuses its next request.'
  static override examples = ['<%= config.bin %> <%= command.id %> dashboard --yes']
  static override args = {key: keyArg}
  static override flags = {yes: yesFlag}

  async run(): Promise<KeyRecord> {
    const {args, flags} = await this.parse(KeysRevoke)
    requireUnlessAsking(args.key, 'the name of a key')
    const api = await this.connect(flags)
    const key = await chooseKey(api, args.key)
    await confirm(plain(`Revoke the key "${key.name}"?`), flags.yes)
    await api.call('DELETE', path`/keys/${key.name}`)
    this.print([plain(`Revoked the key "${key.name}".`)])
    return key
  }
}
