import {Args} from '@oclif/core'
import type {CredentialTypeRecord} from '../../http/api/credential-setup.js'
import type {CredentialRecord} from '../../http/api/credentials.js'
import {CREDENTIAL_HINT} from '../../nodes/packages.js'
import {BatonError} from '../../support/errors.js'
import {suggestion} from '../../support/suggestion.js'
import {type ApiClient, path} from '../api/client.js'
import {wrongUsage} from '../bases/base-command.js'
import {requireUnlessAsking} from '../terminal/choosing.js'
import {chooseNamed} from '../terminal/named.js'

/** Completion knows it by the name `credential`. */
export const credentialArg = Args.string({description: 'The name or id of a credential', ignoreStdin: true})

/** By name. */
export async function allCredentials(api: ApiClient): Promise<CredentialRecord[]> {
  return (await api.list<CredentialRecord>('/credentials')).sort((a, b) => a.name.localeCompare(b.name))
}

/** Finds a credential by its id or name, and offers a list when neither was given. */
export async function chooseCredential(api: ApiClient, given: string | undefined): Promise<CredentialRecord> {
  const all = await allCredentials(api)
  if (!given) return chooseNamed('credential', all, ({name, type}) => `${name} (${type})`, undefined)
  const byId = all.find(({id}) => id === given)
  if (byId) return byId
  const named = all.filter(({name}) => name === given)
  if (named.length < 2) return chooseNamed('credential', all, ({name}) => name, given)
  const ids = named.map(({id, type}) => `${id} (${type})`).join(', ')
  throw new BatonError('conflict', 'ambiguous-name', `Several credentials are called "${given}". Give an id: ${ids}.`)
}

/** The type that was given, else that of the one credential with this name, else one picked from a list. */
export async function chooseType(
  api: ApiClient,
  given: string | undefined,
  namesakes: readonly CredentialRecord[],
): Promise<CredentialTypeRecord> {
  const wanted = given ?? (namesakes.length === 1 ? namesakes[0]?.type : undefined)
  requireUnlessAsking(wanted, "the credential's type with --type")
  const names = await api.get<string[]>('/credential-types')
  if (wanted && !names.includes(wanted)) {
    const hint = await suggestion(wanted, names)
    throw wrongUsage(`There is no credential type "${wanted}"${hint ? `.${hint}` : `; ${CREDENTIAL_HINT}.`}`)
  }
  return api.get(path`/credential-types/${await chooseNamed('type', names, (name) => name, wanted)}`)
}
