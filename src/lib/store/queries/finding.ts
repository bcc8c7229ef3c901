import {
  EXECUTION_COLUMNS,
  type ExecutionRow,
  FAILED_STATUSES,
  isFailed,
  NOT_SUCCESS,
  STATUS,
  STATUSES,
  type Status,
} from '../execution-row.js'
import {composedRows, type Fragment, type Query, row, where} from '../sql.js'
import {latestId} from './executions.js'
import {IS_UNRESOLVED} from './failures.js'

/** How far the order of ids may stray from that of creation: commits queue, and the clocks of hosts differ. */
const ID_DISORDER_MS = 60_000

type Conditions = Parameters<typeof where>

/** Every condition that is given must hold. */
export interface ExecutionFilter {
  readonly workflowId?: string
  readonly statuses?: readonly Status[]
  readonly parentId?: string
  /** Only executions with a lower id. */
  readonly before?: string
  readonly startedAfter?: number
  readonly startedBefore?: number
  /** The time of a failure is when it failed, and that of any other execution when it was created. */
  readonly since?: number
  readonly until?: number
  /** Entries of its custom data. */
  readonly data?: readonly (readonly [key: string, value: string])[]
  readonly unresolved?: boolean
}

/** Newest first. */
export function* list(filter: ExecutionFilter, limit: number): Query<ExecutionRow[]> {
  const ids = yield* newestOfEachStatus(filter, limit)
  if (!ids) return []
  return yield* composedRows(
    `SELECT ${EXECUTION_COLUMNS} FROM baton_execution
     WHERE id IN (SELECT id FROM (${ids.sql}) AS found ORDER BY id DESC LIMIT ?) ORDER BY baton_execution.id DESC`,
    [...ids.parameters, limit],
  )
}

/** Counts no further than `limit`, so that it takes no longer in a large table than in a small one. */
export function* count(filter: ExecutionFilter, limit: number): Query<number> {
  const ids = yield* newestOfEachStatus(filter, limit)
  if (!ids) return 0
  const sql = `SELECT count(*) AS count FROM (SELECT 1 FROM (${ids.sql}) AS found LIMIT ?) AS counted`
  return (yield* composedRows<{count: number}>(sql, [...ids.parameters, limit]))[0]?.count ?? 0
}

/** Each status is looked up by itself, since an index then gives its ids in order and the search can stop early. */
function* newestOfEachStatus(filter: ExecutionFilter, limit: number): Query<Fragment | undefined> {
  const parts: Fragment[] = []
  for (const status of filter.unresolved ? FAILED_STATUSES : STATUSES) {
    if (filter.statuses && !filter.statuses.includes(status)) continue
    parts.push(status === 'success' ? yield* successes(filter) : others(status, filter))
  }
  if (parts.length === 0) return undefined
  return {
    sql: parts.map(({sql}) => `SELECT id FROM (${sql} LIMIT ?) AS newest`).join(' UNION ALL '),
    parameters: parts.flatMap(({parameters}) => [...parameters, limit]),
  }
}

/** They are most of the table and have no index, so their custom data or a range of ids narrows them down. */
function* successes(filter: ExecutionFilter): Query<Fragment> {
  const {since, until, data: [entry, ...data] = []} = filter
  const id = entry ? 'd.execution_id' : 'e.id'
  const low = since === undefined ? undefined : yield* firstIdFrom(since - ID_DISORDER_MS)
  const high = until === undefined ? undefined : yield* firstIdFrom(until + ID_DISORDER_MS)
  const {sql, parameters} = where(
    [`e.status = 'success'`],
    ['e.workflow_id = ?', filter.workflowId],
    ['e.parent_id = ?', filter.parentId],
    ['e.id = d.execution_id AND d.key = ? AND d.value = ?', entry?.[0], entry?.[1]],
    // PostgreSQL carries no range over from one side of a join to the other.
    ...[...new Set([id, 'e.id'])].flatMap(
      (column): Conditions => [
        [`${column} < ?`, filter.before],
        [`${column} >= ?`, low],
        [`${column} < ?`, high],
      ],
    ),
    ...conditions({...filter, data}, 'e.created_at'),
  )
  // SQLite takes the tables of a CROSS JOIN in their order.
  const tables = `${entry ? 'baton_custom_data AS d CROSS JOIN ' : ''}baton_execution AS e`
  return {sql: `SELECT ${id} AS id FROM ${tables} ${sql} ORDER BY ${id} DESC`, parameters}
}

/** `|| ''` keeps a planner from an index that would lead it through more rows than another. */
function others(status: Status, filter: ExecutionFilter): Fragment {
  const {sql, parameters} = where(
    filter.parentId ? [`e.${STATUS} = ?`, status] : [`e.status = '${status}' AND ${NOT_SUCCESS}`],
    [`e.workflow_id || '' = ?`, filter.workflowId],
    ['e.parent_id = ?', filter.parentId],
    ['e.id < ?', filter.before],
    [filter.unresolved ? IS_UNRESOLVED : 'TRUE'],
    ...conditions(filter, isFailed(status) ? 'e.stopped_at' : 'e.created_at'),
  )
  return {sql: `SELECT e.id FROM baton_execution AS e ${sql} ORDER BY e.id DESC`, parameters}
}

function conditions({data = [], ...filter}: ExecutionFilter, time: string): Conditions {
  const hasEntry = '(SELECT value FROM baton_custom_data WHERE execution_id = e.id AND key = ?) = ?'
  return [
    [`${time} >= ?`, filter.since],
    [`${time} <= ?`, filter.until],
    ['e.started_at >= ?', filter.startedAfter],
    ['e.started_at <= ?', filter.startedBefore],
    ...data.map(([key, value]): [string, string, string] => [hasEntry, key, value]),
  ]
}

/** Ids rise with time, so a binary search does the work of an index that every execution would have to pay for. */
function* firstIdFrom(time: number): Query<number> {
  const sql = 'SELECT id, created_at AS "createdAt" FROM baton_execution WHERE id >= ? ORDER BY id LIMIT 1'
  let [low, high] = [0, (yield* latestId()) + 1]
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    const next = yield* row<{id: number; createdAt: number}>(sql, middle)
    if (next && next.createdAt < time) low = next.id + 1
    else high = middle
  }
  return low
}
