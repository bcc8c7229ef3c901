import {wrongSetting} from '../config/environment.js'
import type {Settings} from '../config/settings.js'
import {type Subsystem, TRANSPORT_VARIABLES, type TransportKind} from '../config/transports.js'
import {within} from '../support/async.js'
import type {InstanceRegistry} from './instance-registry.js'
import type {IpcBackend} from './ipc/backend.js'
import {openMemory} from './memory/backend.js'
import type {Backend, Member, Transports} from './transports.js'

/** Kept inside one process, these would lose jobs and replies, or let every process lead and lock at once. */
const SHARED_IN_QUEUE_MODE: readonly Subsystem[] = ['queue', 'pubsub', 'leader', 'locks']
const FIRST_CONTACT_MS = 1000

/** An explicit setting wins and the rest follows the mode. Nothing is detected, and nothing falls back. */
export function selectTransports(settings: Settings): Record<Subsystem, TransportKind> {
  const isChild = settings.hypervisor.childRole !== undefined
  const isQueueMode = isChild || settings.executions.mode === 'queue'
  const shared = isChild ? 'ipc' : 'redis'
  const select = (subsystem: Subsystem): TransportKind => {
    const variable = TRANSPORT_VARIABLES[subsystem]
    const kind = settings.transports.explicit[subsystem] ?? (isQueueMode ? shared : 'memory')
    if (kind === 'ipc' && !isChild) {
      throw wrongSetting(`${variable}=ipc works only under "baton hypervisor". Unset it, or run that command.`)
    }
    if (kind === 'memory' && isQueueMode && SHARED_IN_QUEUE_MODE.includes(subsystem)) {
      throw wrongSetting(
        `${variable}=memory cannot reach the other processes of queue mode. Unset it, or use ${shared}.`,
      )
    }
    return kind
  }
  return {
    queue: select('queue'),
    pubsub: select('pubsub'),
    leader: select('leader'),
    registry: select('registry'),
    cache: select('cache'),
    locks: select('locks'),
  }
}

/** Loads only the kinds that were chosen. A Redis that is away does not fail the boot; `ping` rejects until it is there. */
export async function openTransports(settings: Settings, member: Member): Promise<Transports> {
  const kinds = selectTransports(settings)
  const backends: Backends = {memory: openMemory(member)}
  if (settings.hypervisor.childRole) {
    const {openIpc, socketToPrimary} = await import('./ipc/backend.js')
    backends.ipc = openIpc(member, socketToPrimary())
  }
  if (Object.values(kinds).includes('redis')) {
    const {openRedis} = await import('./redis/backend.js')
    const needsChannels = [kinds.queue, kinds.pubsub, kinds.leader].includes('redis')
    backends.redis = await openRedis(member, settings.transports.redis, {needsChannels})
  }
  return assemble(kinds, backends)
}

export interface Backends {
  memory?: Backend
  ipc?: IpcBackend
  redis?: Backend
}

/** Takes each subsystem from the backend of its kind. */
export async function assemble(kinds: Transports['kinds'], backends: Backends): Promise<Transports> {
  const backendOf = (subsystem: Subsystem): Backend => {
    const backend = backends[kinds[subsystem]]
    if (!backend) throw new Error(`The ${kinds[subsystem]} backend is not open.`)
    return backend
  }
  const registry = backendOf('registry').registry()
  const parts = {
    queue: backendOf('queue').queue(),
    pubsub: backendOf('pubsub').pubsub(),
    leader: backendOf('leader').leader(),
    registry: backends.ipc && kinds.registry !== 'ipc' ? withPrimary(registry, backends.ipc.registry()) : registry,
    cache: backendOf('cache').cache(),
    locks: backendOf('locks').locks(),
  }
  const opened: Backend[] = Object.values(backends)
  const ping = async (): Promise<void> => void (await Promise.all(opened.map((backend) => backend.ping())))
  const close = async (): Promise<void> => {
    await Promise.all(Object.values(parts).map((part) => part.close()))
    await Promise.all(opened.map((backend) => backend.close()))
  }
  // One round trip, so that what others publish from now on arrives. Readiness reports a failure.
  await within(FIRST_CONTACT_MS, ping()).catch(() => {})
  let closing: Promise<void> | undefined
  return {kinds, ...parts, supervision: backends.ipc?.supervision, ping, close: () => (closing ??= close())}
}

/** Whichever registry lists the processes, the primary still wants its children's figures, and still sees their exits. */
function withPrimary(chosen: InstanceRegistry, primary: InstanceRegistry): InstanceRegistry {
  return {
    announce(figures) {
      chosen.announce(figures)
      primary.announce(figures)
    },
    list: () => chosen.list(),
    onExit: (listener) => primary.onExit(listener),
    close: async () => void (await Promise.all([chosen.close(), primary.close()])),
  }
}
