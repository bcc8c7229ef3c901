import type {Role, Settings} from '../../config/settings.js'
import type {NodeCatalogue} from '../../engine/node-type.js'
import type {Observer} from '../../runtime/observe/events.js'
import type {Clock} from '../../support/clock.js'
import type {Logger} from '../../support/log.js'

/** The roles of servers, and those of two commands: `execute` runs workflows alone, and `offline` only stores and reads. */
export type InstanceRole = Role | 'execute' | 'offline'

export interface InstanceOptions {
  readonly settings: Settings
  /** By default, a main. */
  readonly role?: InstanceRole
  readonly log?: Logger
  readonly clock?: Clock
  /** Gives the node types to run, from those of baton and of the installed packages. */
  readonly catalogue?: (usual: NodeCatalogue) => NodeCatalogue
  readonly observers?: readonly Observer[]
  /** For a worker: a firm limit on the jobs that it holds. */
  readonly concurrency?: number
  /** Whether to make the database and the encryption key if there are none. Only a server upgrades a database. */
  readonly create?: boolean
}

/** The role under which other processes know this one. */
export function publicRole(role: InstanceRole): Role {
  return role === 'execute' ? 'worker' : role === 'offline' ? 'main' : role
}
