import {randomUUID} from 'node:crypto'
import {hostname} from 'node:os'
import {ensureKey, existingEncryptionKey} from '../../config/home.js'
import type {Sandbox} from '../../expressions/sandbox.js'
import type {Packages} from '../../nodes/packages.js'
import {packagesOnDemand} from '../../packages/on-demand.js'
import {adoptStagedKey} from '../../runtime/credentials/staged-key.js'
import {Vault} from '../../runtime/credentials/vault.js'
import {createSandbox} from '../../sandbox/pool.js'
import type {Database} from '../../store/database.js'
import type {Owner} from '../../store/execution-row.js'
import {openDatabase} from '../../store/open.js'
import {Resources} from '../../support/resources.js'
import {openTransports} from '../../transport/select.js'
import type {Transports} from '../../transport/transports.js'
import {type InstanceOptions, publicRole} from './options.js'

/** What an instance holds open. */
export interface Opened {
  readonly owner: Owner
  readonly transports: Transports
  readonly sandbox: Sandbox
  readonly packages: Packages
  readonly resources: Resources
  readonly database: Database
  readonly vault: Vault
  /** Transports first, and the database last. Safe to call twice. */
  close(): Promise<void>
}

export async function openAll(
  options: Omit<Required<InstanceOptions>, 'catalogue' | 'observers' | 'concurrency'>,
): Promise<Opened> {
  const {settings, role, log, create} = options
  const isCommand = role === 'execute' || role === 'offline'
  const owner = {id: randomUUID(), label: `${role} ${process.pid}@${hostname()}\n`}
  const opened: {close(): Promise<void>}[] = []
  const close = async (): Promise<void> => {
    for (const part of opened.splice(0)) await part.close()
  }
  const keep = <Part extends (typeof opened)[number]>(part: Part): Part => {
    opened.push(part)
    return part
  }
  try {
    const transports = keep(await openTransports(settings, {id: owner.id, role: publicRole(role), log}))
    const sandbox = keep(createSandbox(settings.nodes.sandbox, log))
    const packages = keep(packagesOnDemand(settings, log))
    const resources = keep(new Resources())
    const database = keep(await openDatabase(settings.database, log, {create, upgrade: !isCommand}))
    await adoptStagedKey(settings, database)
    // Only once the database has opened, so that a refusal leaves no key behind.
    const key = create ? ensureKey(settings, 'encryptionKey') : existingEncryptionKey(settings)
    return {owner, transports, sandbox, packages, resources, database, vault: await Vault.open(database, key), close}
  } catch (error) {
    await close()
    throw error
  }
}
