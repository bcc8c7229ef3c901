import {change, insert, type Query, rows} from '../sql.js'
import {Tally} from '../tally.js'

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000]

/**
 * A row tallies one workflow over a span of time. Each process writes rows of its own at level 0, so that none waits
 * for another's lock. Once a level's time has passed, its rows are merged into the next, or dropped from the last.
 */
const LEVELS = [
  {spanMs: MINUTE, keptMs: MINUTE},
  {spanMs: MINUTE, keptMs: 2 * HOUR},
  {spanMs: HOUR, keptMs: 3 * DAY},
  {spanMs: DAY, keptMs: 90 * DAY},
] as const

export interface TallyRow {
  readonly workflowId: string
  readonly startsAt: number
  readonly endsAt: number
  readonly tally: string
}

export interface Overdue {
  readonly level: number
  readonly ids: readonly number[]
}

const COLUMNS = 'workflow_id AS "workflowId", starts_at AS "startsAt", ends_at AS "endsAt", tally'

export function spanStart(time: number, spanMs: number = MINUTE): number {
  return time - (time % spanMs)
}

/** Gives the new row's id. */
export function insertTally(workflowId: string, at: number, tally: Tally, level = 0): Query<number | undefined> {
  const {spanMs} = LEVELS[level] ?? LEVELS[0]
  const startsAt = spanStart(at, spanMs)
  const sql = 'INSERT INTO baton_tally (workflow_id, level, starts_at, ends_at, tally) VALUES (?, ?, ?, ?, ?)'
  return insert(sql, workflowId, level, startsAt, startsAt + spanMs, tally.encode())
}

/** False when the row has been merged into another meanwhile. */
export function* replaceTally(id: number, tally: Tally): Query<boolean> {
  return (yield* change('UPDATE baton_tally SET tally = ? WHERE id = ?', tally.encode(), id)) > 0
}

/** One statement, so that a merge between two reads can count nothing twice. */
export function talliesSince(time: number): Query<TallyRow[]> {
  return rows(`SELECT ${COLUMNS} FROM baton_tally WHERE level IN (...?) AND ends_at > ?`, [...LEVELS.keys()], time)
}

/** A level's rows that end by this time are overdue. */
function keptFrom(level: number, now: number): number {
  return spanStart(now - (LEVELS[level]?.keptMs ?? 0), LEVELS[level + 1]?.spanMs)
}

/** The span into which a run that ended `at` has been merged by `now`. Nothing if it has been dropped. */
export function mergedSpan(at: number, now: number): {level: number; startsAt: number} | undefined {
  const level = LEVELS.findIndex((_, level) => level > 0 && at >= keptFrom(level, now))
  return level < 0 ? undefined : {level, startsAt: spanStart(at, LEVELS[level]?.spanMs)}
}

/** Rows whose time has passed, all of the lowest level that has any. */
export function* overdueTallies(now: number, limit: number): Query<Overdue | undefined> {
  for (const level of LEVELS.keys()) {
    const sql = 'SELECT id FROM baton_tally WHERE level = ? AND ends_at <= ? ORDER BY ends_at LIMIT ?'
    const due = yield* rows<{id: number}>(sql, level, keptFrom(level, now), limit)
    if (due.length > 0) return {level, ids: due.map(({id}) => id)}
  }
  return undefined
}

export function* coarsenTallies({level, ids}: Overdue): Query<void> {
  const removed = yield* rows<TallyRow>(`DELETE FROM baton_tally WHERE id IN (...?) RETURNING ${COLUMNS}`, ids)
  const next = LEVELS[level + 1]
  if (!next) return
  const merged = new Map<string, [TallyRow, Tally]>()
  for (const row of removed) {
    const key = `${spanStart(row.startsAt, next.spanMs)} ${row.workflowId}`
    merged.set(key, [row, (merged.get(key)?.[1] ?? new Tally()).merge(row.tally)])
  }
  for (const [{workflowId, startsAt}, tally] of merged.values())
    yield* insertTally(workflowId, startsAt, tally, level + 1)
}
