import {randomUUID} from 'node:crypto'
import {hostname} from 'node:os'
import {filesFolder} from '../config/home.js'
import type {Role, Settings} from '../config/settings.js'
import {createCatalogue} from '../nodes/catalogue.js'
import {packagesOnDemand} from '../packages/on-demand.js'
import {type Lanes, Queues} from '../runtime/admission/queues.js'
import {StoredCredentials} from '../runtime/credentials/stored-credentials.js'
import {Vault} from '../runtime/credentials/vault.js'
import {BinaryFiles} from '../runtime/data/files.js'
import {StoredRuns} from '../runtime/data/stored-runs/stored-runs.js'
import {Tallies} from '../runtime/observe/tally.js'
import type {Services} from '../runtime/services.js'
import {ResumeUrls} from '../runtime/waits/resume-urls.js'
import {Deployment} from '../runtime/workflows/deployment.js'
import {Versions} from '../runtime/workflows/versions.js'
import {createSandbox} from '../sandbox/pool.js'
import {FileStore} from '../store/file-store.js'
import {openDatabase} from '../store/open.js'
import type {Logger} from '../support/log.js'
import {MemoryJobQueue} from '../transport/memory/job-queue.js'
import {Messages} from '../transport/messages.js'
import {openTransports} from '../transport/select.js'
import type {Transports} from '../transport/transports.js'

export interface Assembly {
  readonly services: Services
  readonly transports: Transports
  /** Transports first, then the stores. Safe to call twice. */
  close(): Promise<void>
}

export interface AssemblyOptions {
  readonly role: Role
  readonly log: Logger
  /** Asked for only once the database has opened, so that a refusal leaves no key behind. */
  encryptionKey(): string
  /** How executions name this process among their holders; by default, its role. */
  readonly label?: string
  readonly database?: Parameters<typeof openDatabase>[2]
}

/** Opens the transports and the store, and builds on them what every role has. It starts nothing. */
export async function assemble(settings: Settings, options: AssemblyOptions): Promise<Assembly> {
  const {role, log} = options
  const owner = {id: randomUUID(), label: `${options.label ?? role} ${process.pid}@${hostname()}\n`}
  const opened: {close(): Promise<void>}[] = []
  const close = async (): Promise<void> => {
    for (const part of opened.splice(0)) await part.close()
  }
  const keep = <Part extends (typeof opened)[number]>(part: Part): Part => {
    opened.push(part)
    return part
  }
  try {
    const transports = keep(await openTransports(settings, {id: owner.id, role, log}))
    const sandbox = keep(createSandbox(settings.nodes.sandbox, log))
    const packages = keep(packagesOnDemand(settings, log))
    const database = keep(await openDatabase(settings.database, log, options.database))
    const vault = await Vault.open(database, options.encryptionKey())
    // PostgreSQL is what hosts share, so with it the files go there too.
    const place = settings.executions.fileStore ?? (database.dialect === 'postgres' ? 'database' : 'filesystem')
    const fileStore = new FileStore(database, filesFolder(settings), place)
    const messages = new Messages(transports.pubsub, owner.id)
    const versions = new Versions(database, createCatalogue(settings.nodes, packages))
    const deployment = await Deployment.load(database, versions, messages)
    const tallies = new Tallies(settings.metrics.enabled)
    const services: Services = {
      settings,
      log,
      owner,
      database,
      fileStore,
      sandbox,
      packages,
      messages,
      versions,
      deployment,
      tallies,
      cache: transports.cache,
      storedRuns: new StoredRuns(database, settings.database),
      files: new BinaryFiles(fileStore),
      dispatcher: new Queues(lanesOf(settings, transports), tallies, log),
      credentials: new StoredCredentials(deployment, vault, transports.locks),
      resumeUrls: new ResumeUrls(settings.http, vault),
    }
    return {services, transports, close}
  } catch (error) {
    await close()
    throw error
  }
}

/** The settings of a process that talks to no other, whatever the instance's mode is. */
export function alone(settings: Settings): Settings {
  return {
    ...settings,
    executions: {...settings.executions, mode: 'regular'},
    transports: {...settings.transports, explicit: {}},
    hypervisor: {},
  }
}

function lanesOf({executions}: Settings, {queue}: Transports): Lanes {
  if (executions.mode === 'queue') return {production: queue, evaluation: queue, unlimited: queue}
  return {production: queue, evaluation: new MemoryJobQueue(), unlimited: new MemoryJobQueue()}
}
