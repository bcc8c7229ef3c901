import {NodeOperationError} from '../engine/errors.js'
import type {Credentials} from '../engine/host.js'
import {type CredentialRow, saveCredential} from '../store/queries/credentials.js'
import type {JsonObject} from '../support/json.js'
import type {Locks} from '../transport/locks.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Deployment, Snapshot} from './deployment/deployment.js'
import {patiently} from './patience.js'
import type {Vault} from './vault.js'

/** Gives nodes their credentials. They stay sealed in memory, and are opened for each use. */
export class StoredCredentials implements Credentials {
  constructor(
    private readonly deployment: Deployment,
    private readonly vault: Vault,
    private readonly locks: Locks,
  ) {}

  async get(node: WorkflowNode, type: string): Promise<JsonObject> {
    return this.open(
      find(this.deployment.snapshot, node, type) ?? findOrFail(await this.deployment.refresh(), node, type),
    )
  }

  update(node: WorkflowNode, type: string, change: (fields: JsonObject) => Promise<JsonObject>): Promise<JsonObject> {
    const {id} = findOrFail(this.deployment.snapshot, node, type)
    return this.locks.withLock(`credential:${id}`, async () => {
      const before = this.open(findOrFail(await this.deployment.refresh(), node, type))
      const after = await change(before)
      if (after === before) return before
      // The service may have revoked the old token by now, so the new one waits out an outage.
      await patiently(() =>
        this.deployment.edit(async (snapshot) => {
          const row = {...findOrFail(snapshot, node, type), updatedAt: Date.now(), sealed: this.seal(id, after)}
          return () => saveCredential(row)
        }),
      )
      return after
    })
  }

  open({id, sealed}: CredentialRow): JsonObject {
    return JSON.parse(this.vault.unseal(sealed, `credential ${id}`))
  }

  seal(id: string, fields: JsonObject): string {
    return this.vault.seal(JSON.stringify(fields), `credential ${id}`)
  }
}

/** A workflow from another instance names ids that do not exist here, so an unambiguous name will also do. */
function find({credentials}: Snapshot, node: WorkflowNode, type: string): CredentialRow | undefined {
  const wanted = node.credentials?.[type]
  const ofType = credentials.filter((credential) => credential.type === type)
  const named = ofType.filter(({name}) => name === wanted?.name)
  return ofType.find(({id}) => id === wanted?.id) ?? (named.length === 1 ? named[0] : undefined)
}

function findOrFail(snapshot: Snapshot, node: WorkflowNode, type: string): CredentialRow {
  const found = find(snapshot, node, type)
  if (found) return found
  const wanted = node.credentials?.[type]
  throw new NodeOperationError(
    wanted
      ? `Node "${node.name}" uses the ${type} credential "${wanted.name ?? wanted.id}", which does not exist here`
      : `Node "${node.name}" needs a ${type} credential, and names none`,
  )
}
