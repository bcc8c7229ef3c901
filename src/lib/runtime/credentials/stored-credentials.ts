import {isDeepStrictEqual} from 'node:util'
import {NodeOperationError} from '../../engine/errors.js'
import type {Credentials} from '../../engine/host.js'
import {patiently} from '../../store/patience.js'
import {type CredentialRow, saveCredential} from '../../store/queries/credentials.js'
import type {Clock} from '../../support/clock.js'
import type {JsonObject} from '../../support/json.js'
import type {Locks} from '../../transport/locks.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Deployment, Revision} from '../workflows/deployment.js'
import {credentialLabel, type Vault} from './vault.js'

/** OAuth tokens belong to the client that they were granted to. A new secret leaves them valid. */
const CLIENT_FIELDS = ['clientId', 'consumerKey', 'accessTokenUrl', 'grantType']

export function isSameClient(one: JsonObject, other: JsonObject): boolean {
  return CLIENT_FIELDS.every((name) => (one[name] || '') === (other[name] || ''))
}

/** Gives nodes their credentials. Each is unsealed on first use, and once for each revision. */
export class StoredCredentials implements Credentials {
  private readonly unsealed = new WeakMap<CredentialRow, string>()

  constructor(
    private readonly deployment: Deployment,
    private readonly vault: Vault,
    private readonly locks: Locks,
    private readonly clock: Clock,
  ) {}

  async get(node: WorkflowNode, type: string): Promise<JsonObject> {
    return this.open(
      credentialFor(this.deployment.current, node, type) ?? findOrFail(await this.deployment.refresh(), node, type),
    )
  }

  peek(node: WorkflowNode, type: string): JsonObject | undefined {
    const row = credentialFor(this.deployment.current, node, type)
    const text = row && this.unsealed.get(row)
    return text ? JSON.parse(text) : undefined
  }

  update(node: WorkflowNode, type: string, change: (fields: JsonObject) => Promise<JsonObject>): Promise<JsonObject> {
    const {id} = findOrFail(this.deployment.current, node, type)
    return this.locks.withLock(`credential:${id}`, async () => {
      const found = findOrFail(await this.deployment.refresh(), node, type)
      const before = this.open(found)
      const after = await change(before)
      if (after === before) return before
      // The service may have revoked the old token by now, so the new one waits out an outage.
      await patiently(() =>
        this.deployment.edit(async (revision) => {
          const row = revision.credentials.find((each) => each.id === found.id)
          const fields = row && fieldsToStore(before, after, this.open(row))
          if (!fields) return undefined
          return () => saveCredential({...row, updatedAt: this.clock.now(), sealed: this.seal(row.id, fields)})
        }),
      )
      return after
    })
  }

  open(row: CredentialRow): JsonObject {
    const text = this.unsealed.get(row) ?? this.vault.unseal(row.sealed, credentialLabel(row.id))
    this.unsealed.set(row, text)
    return JSON.parse(text)
  }

  seal(id: string, fields: JsonObject): string {
    return this.vault.seal(JSON.stringify(fields), credentialLabel(id))
  }
}

/**
 * An edit or import that came during a renewal stands. Only the successor of tokens that it kept is added to it, as a
 * refresh token may work only once. Anything else may be another account's by now, and can be asked for again.
 */
function fieldsToStore(before: JsonObject, renewed: JsonObject, current: JsonObject): JsonObject | undefined {
  if (isDeepStrictEqual(current, before)) return renewed
  const keptTokens = before.oauthTokenData && isDeepStrictEqual(current.oauthTokenData, before.oauthTokenData)
  return keptTokens && isSameClient(current, before) ? {...current, oauthTokenData: renewed.oauthTokenData} : undefined
}

/** A workflow from another instance names ids that do not exist here, so an unambiguous name will also do. */
export function credentialFor({credentials}: Revision, node: WorkflowNode, type: string): CredentialRow | undefined {
  const wanted = node.credentials?.[type]
  const ofType = credentials.filter((credential) => credential.type === type)
  const named = ofType.filter(({name}) => name === wanted?.name)
  return ofType.find(({id}) => id === wanted?.id) ?? (named.length === 1 ? named[0] : undefined)
}

function findOrFail(revision: Revision, node: WorkflowNode, type: string): CredentialRow {
  const found = credentialFor(revision, node, type)
  if (found) return found
  const wanted = node.credentials?.[type]
  throw new NodeOperationError(
    wanted
      ? `Node "${node.name}" uses the ${type} credential "${wanted.name ?? wanted.id}", which does not exist here`
      : `Node "${node.name}" needs a ${type} credential, and names none`,
  )
}
