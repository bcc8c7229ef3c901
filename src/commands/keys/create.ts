import {Args, Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import type {NewKeyRecord} from '../../lib/http/api/keys.js'

export default class KeysCreate extends ApiCommand {
  static override summary = 'Create an API key, and print it. It cannot be shown again.'
  static override description = 'The server logs each change with the name of the key that made it.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> ci',
    '<%= config.bin %> <%= command.id %> dashboard --read-only',
  ]
  static override args = {
    name: Args.string({description: 'Who or what will use it', required: true, ignoreStdin: true}),
  }
  static override flags = {
    'read-only': Flags.boolean({summary: 'Refuse it changes, exports of credentials, and resume links.'}),
  }

  async run(): Promise<NewKeyRecord> {
    const {args, flags} = await this.parse(KeysCreate)
    const api = await this.connect(flags, {create: true})
    const created = await api.post<NewKeyRecord>('/keys', {name: args.name, readOnly: flags['read-only']})
    this.print([created.key])
    this.note('Keep this key now: it cannot be shown again. Commands read it from BATON_API_KEY.')
    return created
  }
}
