import type {Backend, Member} from '../transports.js'
import {MemoryCache} from './cache.js'
import {MemoryInstanceRegistry} from './instance-registry.js'
import {MemoryJobQueue} from './job-queue.js'
import {MemoryLeaderElection} from './leader-election.js'
import {MemoryLocks} from './locks.js'
import {MemoryPubSub} from './pubsub.js'

export function openMemory(member: Member): Backend {
  return {
    queue: () => new MemoryJobQueue(),
    pubsub: () => new MemoryPubSub(member),
    leader: () => new MemoryLeaderElection(),
    registry: () => new MemoryInstanceRegistry(),
    cache: () => new MemoryCache(),
    locks: () => new MemoryLocks(),
    ping: async () => {},
    close: async () => {},
  }
}
