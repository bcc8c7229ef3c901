import type {Role} from '../config/settings.js'
import type {Subsystem, TransportKind} from '../config/transports.js'
import type {Logger} from '../support/log.js'
import type {Cache} from './cache.js'
import type {InstanceRegistry} from './instance-registry.js'
import type {JobQueue} from './job-queue.js'
import type {LeaderElection} from './leader-election.js'
import type {Locks} from './locks.js'
import type {PubSub} from './pubsub.js'
import type {Supervision} from './supervision.js'

/** One process's connections to the others. */
export interface Transports {
  readonly kinds: Readonly<Record<Subsystem, TransportKind>>
  readonly queue: JobQueue
  readonly pubsub: PubSub
  readonly leader: LeaderElection
  readonly registry: InstanceRegistry
  readonly cache: Cache
  readonly locks: Locks
  /** Set in a hypervisor child. */
  readonly supervision?: Supervision
  /** A real round trip; rejects within a few seconds when a transport does not answer. */
  ping(): Promise<void>
  /** Safe to call twice. */
  close(): Promise<void>
}

/** The process for which transports are opened. */
export interface Member {
  /** Random for each boot: the owner of the process's executions, and its pub/sub address. */
  readonly id: string
  readonly role: Role
  readonly log: Logger
}

/** One kind of transport. Only the subsystems chosen for it are made. */
export type Backend = {readonly [S in Subsystem]: () => Transports[S]} & Pick<Transports, 'ping' | 'close'>
