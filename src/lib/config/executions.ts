import {type Environment, wrongSetting} from './environment.js'

export const CALLER_POLICIES = ['any', 'none', 'workflowsFromAList', 'workflowsFromSameOwner'] as const
export type CallerPolicy = (typeof CALLER_POLICIES)[number]

/** What becomes of an execution whose process is lost. */
export const RECOVERY_MODES = ['off', 'safe', 'always'] as const
export type RecoveryMode = (typeof RECOVERY_MODES)[number]

const HOUR_MS = 3_600_000

export interface PruningSettings {
  readonly enabled: boolean
  readonly maxAgeMs?: number
  /** Applies to successful and to other executions separately. */
  readonly maxCount?: number
  /** What ended more recently than this is spared. */
  readonly bufferMs: number
  readonly historyMaxAgeMs?: number
  readonly keyMaxAgeMs: number
}

export interface ExecutionSettings {
  readonly mode: 'regular' | 'queue'
  readonly timezone: string
  readonly productionLimit?: number
  readonly evaluationLimit?: number
  /** Unfinished executions beyond which new ones are refused. */
  readonly maxBacklog: number
  readonly maxDepth: number
  readonly timeoutSeconds?: number
  readonly maxTimeoutSeconds?: number
  /** How long a process may miss its heartbeat before its executions count as lost. */
  readonly ownerTimeoutMs: number
  readonly recovery: RecoveryMode
  readonly saveSuccess: boolean
  readonly saveError: boolean
  readonly saveManual: boolean
  readonly saveProgress: boolean
  readonly callerPolicy: CallerPolicy
  /** Where binary data too large to stay inline is kept. Unset, it follows the database. */
  readonly fileStore?: 'filesystem' | 'database'
  readonly pruning: PruningSettings
}

export function readExecutionSettings(env: Environment): ExecutionSettings {
  const saves = (name: string): boolean => env.choice(name, ['all', 'none'], 'all') === 'all'
  const hours = (name: string, fallback: number): number | undefined => {
    const value = env.number(name, fallback, {min: -1, whole: false})
    return value > 0 ? value * HOUR_MS : undefined
  }
  const fileStore = env.choice('N8N_DEFAULT_BINARY_DATA_MODE', ['default', 'filesystem', 'database'], 'default')
  return {
    mode: env.choice('EXECUTIONS_MODE', ['regular', 'queue'], 'regular'),
    timezone: readTimezone(env),
    productionLimit: env.limit('N8N_CONCURRENCY_PRODUCTION_LIMIT'),
    evaluationLimit: env.limit('N8N_CONCURRENCY_EVALUATION_LIMIT'),
    maxBacklog: env.number('BATON_MAX_BACKLOG', 500_000, {min: 1}),
    maxDepth: env.number('BATON_MAX_SUBWORKFLOW_DEPTH', 100, {min: 1}),
    timeoutSeconds: env.limit('EXECUTIONS_TIMEOUT'),
    maxTimeoutSeconds: env.limit('EXECUTIONS_TIMEOUT_MAX', 3600),
    ownerTimeoutMs: 1000 * env.number('BATON_OWNER_TIMEOUT', 15, {min: 3}),
    recovery: env.choice('BATON_RECOVERY', RECOVERY_MODES, 'off'),
    saveSuccess: saves('EXECUTIONS_DATA_SAVE_ON_SUCCESS'),
    saveError: saves('EXECUTIONS_DATA_SAVE_ON_ERROR'),
    saveManual: env.flag('EXECUTIONS_DATA_SAVE_MANUAL_EXECUTIONS', true),
    saveProgress: env.flag('EXECUTIONS_DATA_SAVE_ON_PROGRESS', false),
    callerPolicy: env.choice('N8N_WORKFLOW_CALLER_POLICY_DEFAULT_OPTION', CALLER_POLICIES, 'workflowsFromSameOwner'),
    fileStore: fileStore === 'default' ? undefined : fileStore,
    pruning: {
      enabled: env.flag('EXECUTIONS_DATA_PRUNE', true),
      maxAgeMs: hours('EXECUTIONS_DATA_MAX_AGE', 336),
      maxCount: env.limit('EXECUTIONS_DATA_PRUNE_MAX_COUNT', 10_000),
      bufferMs: hours('EXECUTIONS_DATA_HARD_DELETE_BUFFER', 1 / 60) ?? 0,
      historyMaxAgeMs: hours('N8N_WORKFLOW_HISTORY_PRUNE_TIME', 336),
      keyMaxAgeMs: hours('BATON_KEY_MAX_AGE', 720) ?? Number.POSITIVE_INFINITY,
    },
  }
}

function readTimezone(env: Environment): string {
  const timeZone = env.text('GENERIC_TIMEZONE')
  if (timeZone === undefined) return 'America/New_York'
  try {
    // Loading the zone data costs several megabytes, and UTC needs none.
    if (timeZone !== 'UTC') new Intl.DateTimeFormat('en', {timeZone})
    return timeZone
  } catch (error) {
    throw wrongSetting(`GENERIC_TIMEZONE must be a time zone such as Europe/Berlin, not "${timeZone}".`, error)
  }
}
