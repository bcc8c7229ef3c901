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
}

export const MAX_SLICE_ENTRIES = 256

/** Small values, totals and bounded logs that all processes share until they expire. A key names one kind only. */
export interface Cache {
  /** Adds to a set of named totals, atomically, and gives it a new time to live. */
  add(key: string, amounts: Totals, ttlMs: number): Promise<void>
  totals(key: string): Promise<Totals>
  get(key: string): Promise<string | undefined>
  set(key: string, value: string, ttlMs: number): Promise<void>
  /** Gives a value a new time to live, and says whether there is one. It never brings back a deleted value. */
  prolong(key: string, ttlMs: number): Promise<boolean>
  delete(key: string): Promise<void>
  append(key: string, entries: readonly string[], limits: LogLimits): Promise<void>
  /** Reads on from a place, or from the oldest entry if that place is gone. Gives nothing when there is no such log. */
  read(key: string, from?: LogPlace): Promise<LogSlice | undefined>
  /** Safe to call twice. */
  close(): Promise<void>
}
