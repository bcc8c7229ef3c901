import {Flags} from '@oclif/core'
import {path} from '../../lib/cli/api/client.js'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {chooseCredential, credentialArg} from '../../lib/cli/credentials/choosing.js'
import {untilConnected} from '../../lib/cli/credentials/signing-in.js'
import {requireUnlessAsking} from '../../lib/cli/terminal/choosing.js'
import {plain} from '../../lib/cli/terminal/style.js'
import type {NewSignInRecord} from '../../lib/http/api/credential-setup.js'
import type {CredentialRecord} from '../../lib/http/api/credentials.js'

export default class CredentialsConnect extends ApiCommand {
  static override summary = "Sign in to an OAuth2 credential's service in a browser, and store its tokens."
  static override description =
    'It prints a link, which works once and for ten minutes, in any browser that can reach the instance. It ends when the sign-in has.'
  static override examples = ['<%= config.bin %> <%= command.id %> "Google Sheets"']
  static override args = {credential: credentialArg}
  static override flags = {
    pkce: Flags.boolean({
      summary: 'Use PKCE. Turn it off only for a service that refuses it.',
      default: true,
      allowNo: true,
    }),
  }

  async run(): Promise<CredentialRecord> {
    const {args, flags} = await this.parse(CredentialsConnect)
    requireUnlessAsking(args.credential, 'the name or id of a credential')
    const api = await this.connect(flags)
    this.requireServer(api, 'Signing in')
    const credential = await chooseCredential(api, args.credential)
    const begun = await api.post<NewSignInRecord>(path`/credentials/${credential.id}/sign-ins`, {pkce: flags.pkce})
    const lines = [
      'Open this link to sign in:',
      '',
      begun.url,
      '',
      `The service must allow the redirect URL ${begun.redirectUrl}`,
      'Waiting for the browser…',
    ]
    for (const line of lines) this.note(line)
    const {message} = await untilConnected(api, begun)
    this.print([plain(`Connected "${credential.name}".`)])
    if (message) this.note(message)
    return api.get(path`/credentials/${credential.id}`)
  }
}
