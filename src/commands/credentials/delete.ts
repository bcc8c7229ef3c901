import {path} from '../../lib/cli/api/client.js'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {chooseCredential, credentialArg} from '../../lib/cli/credentials/choosing.js'
import {requireUnlessAsking} from '../../lib/cli/terminal/choosing.js'
import {confirm, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {plain} from '../../lib/cli/terminal/style.js'
import {counted, some} from '../../lib/cli/terminal/wording.js'
import type {CredentialRecord, CredentialUser} from '../../lib/http/api/credentials.js'

export default class CredentialsDelete extends ApiCommand {
  static override summary = 'Delete a credential, and say which published workflows use it.'
  static override examples = ['<%= config.bin %> <%= command.id %> Billing --yes']
  static override args = {credential: credentialArg}
  static override flags = {yes: yesFlag}

  async run(): Promise<CredentialRecord & {usedBy: CredentialUser[]}> {
    const {args, flags} = await this.parse(CredentialsDelete)
    requireUnlessAsking(args.credential, 'the name or id of a credential')
    const api = await this.connect(flags)
    const credential = await chooseCredential(api, args.credential)
    const usedBy = await api.get<CredentialUser[]>(path`/credentials/${credential.id}/workflows`)
    if (usedBy.length > 0) {
      const names = some(
        usedBy.map(({name}) => `"${name}"`),
        20,
      )
      this.note(`${counted(usedBy.length, 'published workflow')} will fail without it: ${names}.`)
    }
    const what = plain(`the ${credential.type} credential "${credential.name}"`)
    await confirm(`Delete ${what}?`, flags.yes)
    await api.call('DELETE', path`/credentials/${credential.id}`)
    this.print([`Deleted ${what}.`])
    return {...credential, usedBy}
  }
}
