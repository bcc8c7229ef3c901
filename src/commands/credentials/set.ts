import {Args, Flags} from '@oclif/core'
import {ApiCommand} from '../../lib/cli/bases/api-command.js'
import {wrongUsage} from '../../lib/cli/bases/base-command.js'
import {allCredentials, chooseType} from '../../lib/cli/credentials/choosing.js'
import {readFlags, valuesOf} from '../../lib/cli/credentials/values.js'
import {canAsk, yesFlag} from '../../lib/cli/terminal/prompts.js'
import {plain} from '../../lib/cli/terminal/style.js'
import {shellWord} from '../../lib/cli/terminal/wording.js'
import {ownVariables} from '../../lib/config/environment.js'
import type {SetCredential} from '../../lib/http/api/credentials.js'

const VERBS = {added: 'Created', changed: 'Updated', unchanged: 'Nothing changed in'} as const

export default class CredentialsSet extends ApiCommand {
  static override summary = 'Create a credential, or update the one with this name and type.'
  static override description =
    'Without --from-env, a terminal asks for the fields, and hides the secret ones. Fields that are not given stay as they are.'
  static override examples = [
    '<%= config.bin %> <%= command.id %> Billing --type httpBearerAuth',
    '<%= config.bin %> <%= command.id %> Shop --type httpHeaderAuth --field name=X-Api-Key --from-env value=SHOP_KEY',
  ]
  static override args = {
    credential: Args.string({description: 'The name that workflows know it by', required: true, ignoreStdin: true}),
  }
  static override flags = {
    type: Flags.string({
      summary: "Its type, under n8n's name. An update can leave it out.",
      helpValue: 'CREDENTIAL_TYPE',
    }),
    'from-env': Flags.string({
      summary: 'Take a field from an environment variable.',
      helpValue: 'FIELD=VARIABLE',
      multiple: true,
      multipleNonGreedy: true,
    }),
    field: Flags.string({
      summary: 'Give a field that is no secret, or an expression for one that is.',
      helpValue: 'FIELD=VALUE',
      multiple: true,
      multipleNonGreedy: true,
    }),
    yes: yesFlag,
  }

  async run(): Promise<SetCredential> {
    const {
      args: {credential: name},
      flags,
    } = await this.parse(CredentialsSet)
    const given = readFlags(flags.field ?? [], flags['from-env'] ?? [], ownVariables())
    const asks = canAsk() && !flags.yes && !flags['from-env']
    if (!asks && given.length === 0) throw wrongUsage('Give the fields with --from-env or --field.')
    const api = await this.connect(flags, {create: true})
    const namesakes = (await allCredentials(api)).filter((each) => each.name === name)
    const type = await chooseType(api, flags.type, namesakes)
    let data = await valuesOf(given, type)
    if (asks) {
      const {askForFields} = await import('../../lib/cli/credentials/asking.js')
      data = await askForFields(type, data, !namesakes.some((each) => each.type === type.name))
    }
    const result = await api.call<SetCredential>('PUT', '/credentials', {name, type: type.name, data})

    this.print([plain(`${VERBS[result.change]} the ${type.name} credential "${name}".`)])
    const others = namesakes.filter(({id}) => id !== result.id)
    for (const other of others) this.note(`The ${other.type} credential of the same name (${other.id}) stays.`)
    if (result.needsSignIn)
      this.note(
        `Now sign in: ${this.config.bin} credentials:connect ${shellWord(others.length > 0 ? result.id : name)}`,
      )
    return result
  }
}
