import {isDeepStrictEqual} from 'node:util'
import type {z} from 'zod'
import {type CredentialType, credentialType, credentialTypeNames} from '../../nodes/credential-fields.js'
import {credentialSchema} from '../../nodes/credential-types.js'
import {CREDENTIAL_HINT} from '../../nodes/packages.js'
import {
  allCredentials,
  type CredentialRow,
  findCredential,
  removeCredential,
  saveCredential,
} from '../../store/queries/credentials.js'
import {BatonError, found} from '../../support/errors.js'
import {idFrom, newId} from '../../support/ids.js'
import type {JsonObject} from '../../support/json.js'
import {decryptFields, encryptFields} from '../../support/n8n-cipher.js'
import {validate} from '../../support/validate.js'
import {type CredentialParts, importCredentials} from './importing.js'
import {credentialFor, isSameClient} from './stored-credentials.js'

export interface CredentialFields {
  readonly name: string
  readonly type: string
  readonly data: JsonObject
}

/** A credential as n8n exports it: its fields are plain, or encrypted with the instance's key. */
export interface GivenCredential {
  readonly id?: string
  readonly name: string
  readonly type: string
  readonly data: string | JsonObject
  readonly updatedAt?: unknown
}

export interface CredentialImport extends Pick<CredentialRow, 'id' | 'name' | 'type'> {
  readonly isKnownType: boolean
  readonly keptTokens: boolean
}

export interface CredentialSetting {
  readonly row: CredentialRow
  readonly change: 'added' | 'changed' | 'unchanged'
  readonly needsSignIn: boolean
}

/** What an operator does to credentials. When a call returns, what it changed holds in every process. */
export class CredentialLibrary {
  constructor(
    private readonly parts: CredentialParts,
    /** Read only by imports and exports. */
    private readonly encryptionKey: () => string,
  ) {}

  list(): Promise<CredentialRow[]> {
    return this.parts.database.read(allCredentials)
  }

  async find(id: string): Promise<CredentialRow> {
    return found(await this.parts.database.read(() => findCredential(id)), 'credential', id)
  }

  schemaOf(type: string): Promise<z.ZodObject | undefined> {
    return credentialSchema(type, this.parts.packages)
  }

  typeNames(): Promise<string[]> {
    return credentialTypeNames(this.parts.packages)
  }

  async typeOf(name: string): Promise<CredentialType> {
    return found(await credentialType(name, this.parts.packages), 'credential type', name)
  }

  /** The published workflows in which a node would be given it. */
  async usersOf(id: string): Promise<{id: string; name: string}[]> {
    const {type} = await this.find(id)
    const revision = await this.parts.deployment.refresh()
    return (await revision.publishedVersions())
      .filter(({definition}) =>
        definition.nodes.some((node) => !node.disabled && credentialFor(revision, node, type)?.id === id),
      )
      .map(({workflowId, definition}) => ({id: workflowId, name: definition.name}))
  }

  /** Creates it, or changes the given fields of the one with this name and type. Tokens stay only with their client. */
  async set({name, type, data}: CredentialFields): Promise<CredentialSetting> {
    const {stored, deployment, clock} = this.parts
    await this.assertFits(type, data)
    const {isOAuth2, withDefaults} = await this.typeOf(type)
    let setting!: CredentialSetting
    await deployment.edit(async ({credentials}) => {
      const [earlier, twin] = credentials.filter((each) => each.name === name && each.type === type)
      if (twin)
        throw new BatonError(
          'conflict',
          'ambiguous-name',
          `Several ${type} credentials are called "${name}". Delete all but one.`,
        )
      const before = earlier ? stored.open(earlier) : {}
      const {oauthTokenData: _tokens, ...withoutTokens} = before
      const keepsTokens = isSameClient(withDefaults(before), withDefaults({...before, ...data}))
      const fields = {...(keepsTokens ? before : withoutTokens), ...data}
      const needsSignIn = isOAuth2 && !fields.oauthTokenData && withDefaults(fields).grantType !== 'clientCredentials'
      if (earlier && isDeepStrictEqual(before, fields)) {
        setting = {row: earlier, change: 'unchanged', needsSignIn}
        return undefined
      }
      const [id, now] = [earlier?.id ?? newId(), clock.now()]
      const row = {
        id,
        name,
        type,
        createdAt: earlier?.createdAt ?? now,
        updatedAt: now,
        sealed: stored.seal(id, fields),
      }
      setting = {row, change: earlier ? 'changed' : 'added', needsSignIn}
      return () => saveCredential(row)
    })
    return setting
  }

  async create({name, type, data}: CredentialFields): Promise<CredentialRow> {
    const {stored, deployment, clock} = this.parts
    await this.assertFits(type, data)
    const [id, now] = [newId(), clock.now()]
    const row = {id, name, type, createdAt: now, updatedAt: now, sealed: stored.seal(id, data)}
    await deployment.edit(async () => () => saveCredential(row))
    return row
  }

  /** With `isPartialData`, the fields that are not given stay. */
  async update(id: string, changes: Partial<CredentialFields> & {isPartialData?: boolean}): Promise<CredentialRow> {
    const {stored, deployment, clock} = this.parts
    await deployment.edit(async () => {
      const row = await this.find(id)
      const {name = row.name, type = row.type, data, isPartialData} = changes
      if (type !== row.type && !data) throw new BatonError('invalid', 'invalid-request', 'A new type needs new data.')
      if (data) await this.assertFits(type, data)
      const sealed = data ? stored.seal(id, {...(isPartialData && stored.open(row)), ...data}) : row.sealed
      return () => saveCredential({...row, name, type, sealed, updatedAt: clock.now()})
    })
    return this.find(id)
  }

  async delete(id: string): Promise<CredentialRow> {
    const row = await this.find(id)
    await this.parts.deployment.edit(async () => () => removeCredential(id))
    return row
  }

  /** Stores them all, or none. One of an unknown type is stored all the same, for a package that may come later. */
  async import(given: readonly GivenCredential[], options: {replaceTokens?: boolean}): Promise<CredentialImport[]> {
    const key = this.encryptionKey()
    const seen = new Set<string>()
    const arrivals = given.map(({name, type, data, updatedAt, id = idFrom(`${type}\n${name}`)}) => {
      if (seen.has(id)) {
        throw new BatonError('invalid', 'duplicate-credential', `Credential "${name}" (${id}) is given twice.`)
      }
      seen.add(id)
      const changedAt = Date.parse(`${updatedAt}`) || undefined
      return {id, name, type, fields: decryptFields({name, data}, key), changedAt}
    })
    const known = new Set<string>()
    for (const type of new Set(arrivals.map(({type}) => type))) if (await this.schemaOf(type)) known.add(type)
    const kept = await importCredentials(arrivals, options, this.parts)
    return arrivals.map(({id, name, type}) => ({
      id,
      name,
      type,
      isKnownType: known.has(type),
      keptTokens: kept.has(id),
    }))
  }

  /** Each with its fields as `data`, encrypted as n8n does. */
  async export(): Promise<(CredentialRow & {readonly data: string})[]> {
    const key = this.encryptionKey()
    return (await this.list()).map((row) => ({...row, data: encryptFields(this.parts.stored.open(row), key)}))
  }

  private async assertFits(type: string, data: JsonObject): Promise<void> {
    const schema = await this.schemaOf(type)
    if (schema) return void validate(schema, data, 'request/body/data')
    const message = `There is no credential type ${type}; ${CREDENTIAL_HINT}.`
    throw new BatonError('invalid', 'unknown-credential-type', message)
  }
}
