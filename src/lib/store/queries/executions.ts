import type {Wake} from '../../engine/host.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import type {RunError} from '../../workflow/items.js'
import {
  EXECUTION_COLUMNS,
  type ExecutionRow,
  NOT_SUCCESS,
  QUEUED_COLUMNS,
  type Queued,
  type Status,
} from '../execution-row.js'
import {RunEncoder} from '../run-codec.js'
import {parseOrUndefined, type Query, row, rows} from '../sql.js'

export function isExecutionId(text: string): boolean {
  return /^[1-9]\d{0,14}$/.test(text)
}

export function* find(id: string): Query<ExecutionRow | undefined> {
  if (!isExecutionId(id)) return undefined
  return yield* row<ExecutionRow>(`SELECT ${EXECUTION_COLUMNS} FROM baton_execution WHERE id = ?`, id)
}

export function findMany(ids: readonly string[]): Query<ExecutionRow[]> {
  return rows(`SELECT ${EXECUTION_COLUMNS} FROM baton_execution WHERE id IN (...?)`, ids.map(Number))
}

export interface Loaded {
  readonly row: ExecutionRow
  readonly run: RunExecutionData
  /** The payload of a wake that the saved run object does not show yet. */
  readonly wake?: Wake
}

/** An execution with its run object as last saved. */
export function* load(id: string): Query<Loaded | undefined> {
  if (!isExecutionId(id)) return undefined
  const found = yield* row<ExecutionRow & {state: string; segments: number} & Record<'error' | 'wake', string | null>>(
    `SELECT ${EXECUTION_COLUMNS}, state, segments, error, wake FROM baton_execution WHERE id = ?`,
    id,
  )
  if (!found) return undefined
  const {state, segments, error, wake, ...rest} = found
  const {run} = RunEncoder.decode(state, segments ? yield* segmentsOf(id, segments) : [])
  if (error) run.resultData.error = parseOrUndefined<RunError>(error)
  return {row: rest, run, wake: parseOrUndefined(wake)}
}

/** Bounded by `count`, as a running execution may have appended more since its state was read. */
export function* segmentsOf(id: string, count: number): Query<string[]> {
  const sql = 'SELECT runs FROM baton_segment WHERE execution_id = ? AND position <= ? ORDER BY position'
  return (yield* rows<{runs: string}>(sql, id, count)).map(({runs}) => runs)
}

/** Successes are left out: they are most of the table, and no index counts them. */
export function* countByStatus(): Query<Partial<Record<Status, number>>> {
  const counts = yield* rows<{status: Status; count: number}>(
    `SELECT status, count(*) AS count FROM baton_execution WHERE ${NOT_SUCCESS} GROUP BY status`,
  )
  return Object.fromEntries(counts.map(({status, count}) => [status, count]))
}

/** Ids only ever rise, so two readings of this give a rate. */
export function* latestId(): Query<number> {
  return (yield* row<{id: number | null}>('SELECT max(id) AS id FROM baton_execution'))?.id ?? 0
}

/** Oldest first, from the id after `after`. */
export function unstarted(after: number, limit: number): Query<Queued[]> {
  return rows(
    `SELECT ${QUEUED_COLUMNS} FROM baton_execution WHERE status = 'new' AND ${NOT_SUCCESS} AND id > ? ORDER BY id LIMIT ?`,
    after,
    limit,
  )
}

export interface Due {
  readonly id: number
  readonly epoch: number
  readonly waitTill: number
}

/** The waits that end by `time`, soonest first, from the one after `after`. */
export function due(time: number, after: Due | undefined, limit: number): Query<Due[]> {
  return rows(
    `SELECT id, epoch, wait_till AS "waitTill" FROM baton_execution
     WHERE status = 'waiting' AND wait_till <= ? AND (wait_till, id) > (?, ?) ORDER BY wait_till, id LIMIT ?`,
    time,
    after?.waitTill ?? Number.MIN_SAFE_INTEGER,
    after?.id ?? 0,
    limit,
  )
}

export function* countQueued(): Query<number> {
  const sql = `SELECT count(*) AS count FROM baton_execution WHERE status = 'new' AND ${NOT_SUCCESS}`
  return (yield* row<{count: number}>(sql))?.count ?? 0
}

export function findQueued(id: string): Query<(Queued & {readonly status: Status}) | undefined> {
  return row(`SELECT ${QUEUED_COLUMNS}, status FROM baton_execution WHERE id = ?`, id)
}
