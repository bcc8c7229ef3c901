import type {Environment} from './environment.js'

const TRANSPORT_KINDS = ['memory', 'ipc', 'redis'] as const
export type TransportKind = (typeof TRANSPORT_KINDS)[number]

export const TRANSPORT_VARIABLES = {
  queue: 'N8N_TRANSPORT_QUEUE',
  pubsub: 'N8N_TRANSPORT_PUBSUB',
  leader: 'N8N_TRANSPORT_LEADER_ELECTION',
  registry: 'N8N_TRANSPORT_INSTANCE_REGISTRY',
  cache: 'N8N_TRANSPORT_CACHE',
  locks: 'N8N_TRANSPORT_LOCK',
} as const
export type Subsystem = keyof typeof TRANSPORT_VARIABLES

export interface RedisSettings {
  readonly host: string
  readonly port: number
  readonly db: number
  readonly username?: string
  readonly password?: string
  readonly tls: boolean
  /** `host:port` pairs; when there are any, Redis is a cluster. */
  readonly clusterNodes: readonly string[]
  /** How long Redis may stay silent before its connection is given up and made again. */
  readonly timeoutMs: number
  readonly prefix: string
  readonly lockDurationMs: number
  readonly lockRenewMs: number
  readonly stalledIntervalMs: number
  readonly leaderTtlMs: number
  readonly leaderCheckMs: number
}

export interface TransportSettings {
  /** What the operator chose; the rest follows the mode. */
  readonly explicit: Readonly<Partial<Record<Subsystem, TransportKind>>>
  readonly redis: RedisSettings
}

export function readTransportSettings(env: Environment): TransportSettings {
  const explicit = Object.entries(TRANSPORT_VARIABLES).map(([subsystem, variable]) => [
    subsystem,
    env.choice(variable, TRANSPORT_KINDS, undefined),
  ])
  return {
    explicit: Object.fromEntries(explicit),
    redis: {
      host: env.text('QUEUE_BULL_REDIS_HOST') ?? 'localhost',
      port: env.number('QUEUE_BULL_REDIS_PORT', 6379, {min: 1, max: 65_535}),
      db: env.number('QUEUE_BULL_REDIS_DB', 0),
      username: env.text('QUEUE_BULL_REDIS_USERNAME'),
      password: env.text('QUEUE_BULL_REDIS_PASSWORD'),
      tls: env.flag('QUEUE_BULL_REDIS_TLS', false),
      clusterNodes: env.commaList('QUEUE_BULL_REDIS_CLUSTER_NODES'),
      timeoutMs: env.number('QUEUE_BULL_REDIS_TIMEOUT_THRESHOLD', 10_000, {min: 1}),
      prefix: env.text('QUEUE_BULL_PREFIX') ?? 'bull',
      lockDurationMs: env.number('QUEUE_WORKER_LOCK_DURATION', 15_000, {min: 1}),
      lockRenewMs: env.number('QUEUE_WORKER_LOCK_RENEW_TIME', 5000, {min: 1}),
      stalledIntervalMs: env.number('QUEUE_WORKER_STALLED_INTERVAL', 5000),
      leaderTtlMs: 1000 * env.number('N8N_MULTI_MAIN_SETUP_KEY_TTL', 10, {min: 0.1, whole: false}),
      leaderCheckMs: 1000 * env.number('N8N_MULTI_MAIN_SETUP_CHECK_INTERVAL', 3, {min: 0.01, whole: false}),
    },
  }
}
