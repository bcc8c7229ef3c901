export type Totals = Readonly<Record<string, number>>

/** A place in a log. A log that expires and is begun again has another id, and counts from 0 again. */
export interface LogPlace {
  readonly logId: string
  readonly position: number
}

/** Consecutive entries of a log, the first of them at `position`. */
export interface LogSlice extends LogPlace {
  readonly entries: readonly string[]
}

export interface LogLimits {
  /** Counted from the last append. */
  readonly ttlMs: number
  /** Beyond this the oldest entries are dropped, but never the newest. */
  readonly maxBytes: number
  /** Of all logs together. Beyond this, those that were appended to longest ago are emptied. */
  readonly maxTotalBytes: number
}

export const LOG_LIMITS: LogLimits = {ttlMs: 15 * 60_000, maxBytes: 8 * 2 ** 20, maxTotalBytes: 32 * 2 ** 20}

/** An emptied log keeps its id and position, so that its reader learns what is missing. So many are remembered. */
export const MAX_EMPTIED_LOGS = 10_000

export interface SetLimits {
  /** For each member, counted from when it was last added or renewed. */
  readonly ttlMs: number
  /** Beyond this, the member that was renewed longest ago is dropped. */
  readonly maxMembers: number
}

export const MAX_SLICE_ENTRIES = 256

/** Small values, totals, bounded sets and bounded logs that all processes share until they expire. A key names one kind. */
export interface Cache {
  /** Adds to a set of named totals, atomically, and gives it a new time to live. */
  add(key: string, amounts: Totals, ttlMs: number): Promise<void>
  totals(key: string): Promise<Totals>
  get(key: string): Promise<string | undefined>
  set(key: string, value: string, ttlMs: number): Promise<void>
  delete(key: string): Promise<void>
  addMember(key: string, member: string, limits: SetLimits): Promise<void>
  /** Says whether the set has the member. It never brings back one that is gone. */
  renewMember(key: string, member: string, limits: SetLimits): Promise<boolean>
  removeMember(key: string, member: string): Promise<void>
  append(key: string, entries: readonly string[], limits: LogLimits): Promise<void>
  /** Reads on from a place, or from the oldest entry if that place is gone. Gives nothing when there is no such log. */
  read(key: string, from?: LogPlace): Promise<LogSlice | undefined>
  /** Safe to call twice. */
  close(): Promise<void>
}
