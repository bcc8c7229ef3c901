import cluster from 'node:cluster'
import {Socket} from 'node:net'
import type {Duplex} from 'node:stream'
import {wrongSetting} from '../../config/environment.js'
import {leaveSignalsToParent} from '../../support/parent.js'
import {inTime} from '../in-time.js'
import type {Supervision} from '../supervision.js'
import type {Backend, Member} from '../transports.js'
import {IpcCache} from './cache.js'
import {CHANNEL_FD} from './frame-channel.js'
import {IpcInstanceRegistry} from './instance-registry.js'
import {IpcJobQueue} from './job-queue.js'
import {IpcLeaderElection} from './leader-election.js'
import {Link} from './link.js'
import {IpcLocks} from './locks.js'
import {IpcPubSub} from './pubsub.js'
import {IpcSupervision} from './supervision.js'

const HEARTBEAT_MS = 500

export interface IpcBackend extends Backend {
  readonly supervision: Supervision
}

export function socketToPrimary(): Socket {
  if (!cluster.isWorker)
    throw wrongSetting('N8N_HYPERVISOR_MODE is for "baton hypervisor" to set on its children. Unset it.')
  // This channel only serves `node:cluster`, and must not keep a drained child alive.
  process.channel?.unref()
  leaveSignalsToParent('SIGINT', 'SIGHUP')
  return new Socket({fd: CHANNEL_FD})
}

export function openIpc(member: Member, socket: Duplex): IpcBackend {
  const link = new Link(socket)
  const heartbeat = setInterval(() => link.channel.send('info:heartbeat'), HEARTBEAT_MS).unref()
  return {
    queue: () => new IpcJobQueue(link),
    pubsub: () => new IpcPubSub(link, member),
    leader: () => new IpcLeaderElection(link),
    registry: () => new IpcInstanceRegistry(link, member),
    cache: () => new IpcCache(link),
    locks: () => new IpcLocks(link),
    supervision: new IpcSupervision(link),
    ping: () => inTime("The hypervisor's primary process", link.request('info:ping')),
    async close() {
      clearInterval(heartbeat)
      // The reply proves that the primary has read all that came before.
      await link.requestWhileClosing('info:ping')
      socket.destroy()
    },
  }
}
