import type {Environment} from './environment.js'

export const MEMORY_KINDS = ['chat', 'vectors'] as const
export type MemoryKind = (typeof MEMORY_KINDS)[number]

export const MB = 2 ** 20
const HOUR_MS = 3_600_000

/** Each is infinite where it is turned off. */
export interface MemoryLimits {
  /** Of all of its kind together. */
  readonly maxBytes: number
  /** Counted from the last use. */
  readonly maxAgeMs: number
}

export interface MemorySettings {
  readonly chat: MemoryLimits & {readonly maxMessages: number}
  readonly vectors: MemoryLimits
}

export function readMemorySettings(env: Environment): MemorySettings {
  const limit = (name: string, fallback: number): number => {
    const value = env.number(name, fallback, {min: -1, whole: false})
    return value > 0 ? value : Number.POSITIVE_INFINITY
  }
  return {
    chat: {
      maxBytes: MB * limit('BATON_CHAT_MEMORY_MAX_SIZE', 1024),
      maxAgeMs: HOUR_MS * limit('BATON_CHAT_MEMORY_MAX_AGE', 720),
      maxMessages: env.limit('BATON_CHAT_MEMORY_MAX_MESSAGES', 1000) ?? Number.POSITIVE_INFINITY,
    },
    vectors: {
      maxBytes: MB * limit('N8N_VECTOR_STORE_MAX_MEMORY', 1024),
      maxAgeMs: HOUR_MS * limit('N8N_VECTOR_STORE_TTL_HOURS', 720),
    },
  }
}
