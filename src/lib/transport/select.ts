import {wrongSetting} from '../config/environment.js'
import type {Settings} from '../config/settings.js'
import {type Subsystem, TRANSPORT_VARIABLES, type TransportKind} from '../config/transports.js'
import {openMemory} from './memory/backend.js'
import type {Backend, Member, Transports} from './transports.js'

/** Kept inside one process, these would lose jobs and replies, or let every process lead and lock at once. */
const SHARED_IN_QUEUE_MODE: readonly Subsystem[] = ['queue', 'pubsub', 'leader', 'locks']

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

export async function openTransports(settings: Settings, member: Member): Promise<Transports> {
  const kinds = selectTransports(settings)
  const memory: Backend = openMemory(member)
  if (Object.values(kinds).some((kind) => kind !== 'memory')) throw wrongSetting('Only memory transports are built in.')
  const parts = {
    queue: memory.queue(),
    pubsub: memory.pubsub(),
    leader: memory.leader(),
    registry: memory.registry(),
    cache: memory.cache(),
    locks: memory.locks(),
  }
  const close = async (): Promise<void> => void (await Promise.all(Object.values(parts).map((part) => part.close())))
  return {kinds, ...parts, ping: memory.ping, close}
}
