import type {RedisSettings} from '../../config/transports.js'
import type {Backend, Member} from '../transports.js'
import {RedisCache} from './cache.js'
import {Connection} from './connection.js'
import {RedisInstanceRegistry} from './instance-registry.js'
import {RedisJobQueue} from './job-queue.js'
import {RedisLeaderElection} from './leader-election.js'
import {RedisLocks} from './locks.js'
import {RedisPubSub} from './pubsub.js'

export async function openRedis(
  member: Member,
  settings: RedisSettings,
  uses: {needsChannels: boolean},
): Promise<Backend> {
  const connection = new Connection(settings, member.log)
  await connection.settle()
  await connection.assertUsable(uses).catch((error) => {
    connection.close()
    throw error
  })
  // One period says how long a silent process keeps what it holds: the lead, its locks and its listing.
  const ttlMs = settings.leaderTtlMs
  return {
    queue: () => new RedisJobQueue(connection, settings),
    pubsub: () => new RedisPubSub(connection, member),
    leader: () => new RedisLeaderElection(connection, settings),
    registry: () => new RedisInstanceRegistry(connection, member.id, ttlMs),
    cache: () => new RedisCache(connection),
    locks: () => new RedisLocks(connection, ttlMs),
    ping: () => connection.ping(),
    close: async () => connection.close(),
  }
}
