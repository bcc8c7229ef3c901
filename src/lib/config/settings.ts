import {homedir} from 'node:os'
import {join, resolve} from 'node:path'
import {LOG_LEVELS, type LogOptions} from '../support/log.js'
import {type DatabaseSettings, readDatabaseSettings} from './database.js'
import {Environment, type Variables} from './environment.js'
import {type ExecutionSettings, readExecutionSettings} from './executions.js'
import {type HttpSettings, type MetricsSettings, readHttpSettings, readMetricsSettings} from './http.js'
import {type MemorySettings, readMemorySettings} from './memory.js'
import {type NodeSettings, readNodeSettings} from './nodes.js'
import {readTracingSettings, type TracingSettings} from './tracing.js'
import {readTransportSettings, type TransportSettings} from './transports.js'

export const ROLES = ['main', 'worker', 'webhook'] as const
export type Role = (typeof ROLES)[number]

export interface HypervisorSettings {
  /** Set in a process that the hypervisor forked. */
  readonly childRole?: Role
  readonly mainHeapMb?: number
  readonly workerHeapMb?: number
}

export interface TableSettings {
  /** Of all data tables together. */
  readonly maxBytes: number
}

export interface Settings {
  /** The data folder. */
  readonly home: string
  /** The instance that operator commands call, when it is not the one recorded in `home`. */
  readonly instanceUrl?: string
  readonly apiKey?: string
  readonly encryptionKey?: string
  /** How long running executions get to end after SIGTERM. */
  readonly shutdownGraceMs: number
  readonly log: LogOptions
  readonly http: HttpSettings
  readonly metrics: MetricsSettings
  readonly tracing: TracingSettings | undefined
  readonly database: DatabaseSettings
  readonly transports: TransportSettings
  readonly executions: ExecutionSettings
  readonly nodes: NodeSettings
  readonly memory: MemorySettings
  readonly tables: TableSettings
  readonly hypervisor: HypervisorSettings
  /** The environment as it was given, for the processes that baton starts. */
  readonly variables: Variables
}

/** The only place where the environment is read. A wrong value is refused by the name of its variable. */
export function readSettings(variables: Variables = {...process.env}): Settings {
  return settingsIn(new Environment(variables), variables)
}

/** The variables that are read with tracing on, apart from those that count only beside another. */
export function settingNames(): string[] {
  const env = new Environment({N8N_OTEL_ENABLED: 'true'})
  settingsIn(env, {})
  return [...env.asked]
}

function settingsIn(env: Environment, variables: Variables): Settings {
  const home = resolve(env.text('BATON_HOME') ?? join(env.text('N8N_USER_FOLDER') ?? homedir(), '.baton'))
  const childRole = env.flag('N8N_HYPERVISOR_MODE', false)
    ? env.choice('N8N_HYPERVISOR_ROLE', ROLES, undefined)
    : undefined
  env.choice('N8N_LOG_OUTPUT', ['console'], 'console')
  return {
    home,
    instanceUrl: env.url('BATON_URL'),
    apiKey: env.key('BATON_API_KEY'),
    encryptionKey: env.key('N8N_ENCRYPTION_KEY'),
    shutdownGraceMs: 1000 * env.number('N8N_GRACEFUL_SHUTDOWN_TIMEOUT', env.number('QUEUE_WORKER_TIMEOUT', 30)),
    log: {
      level: env.choice('N8N_LOG_LEVEL', LOG_LEVELS, 'info'),
      format: env.choice('N8N_LOG_FORMAT', ['text', 'json'], 'text'),
      role: childRole,
    },
    http: readHttpSettings(env),
    metrics: readMetricsSettings(env),
    tracing: readTracingSettings(env),
    database: readDatabaseSettings(env, home),
    transports: readTransportSettings(env),
    executions: readExecutionSettings(env),
    nodes: readNodeSettings(env, home, variables),
    memory: readMemorySettings(env),
    tables: {maxBytes: env.limit('N8N_DATA_TABLES_MAX_SIZE_BYTES', 2 ** 30) ?? Number.POSITIVE_INFINITY},
    hypervisor: {
      childRole,
      mainHeapMb: env.limit('N8N_HYPERVISOR_OOM_DEMO_HEAP_MB_MAIN'),
      workerHeapMb: env.limit('N8N_HYPERVISOR_OOM_DEMO_HEAP_MB_WORKER'),
    },
    variables,
  }
}
