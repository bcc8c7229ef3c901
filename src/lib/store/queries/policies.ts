import type {RecoveryMode} from '../../config/executions.js'
import {NOT_SUCCESS, QUEUED_COLUMNS, type Queued, STATUS} from '../execution-row.js'
import {change, parseOrUndefined, type Query, row, rows} from '../sql.js'

/** A workflow's own limits, which outlive its versions. Null leaves it to the instance. */
export interface PolicyRow {
  readonly workflowId: string
  readonly concurrency: number | null
  /** No more than `rateCount` runs are released in any `rateMs`. */
  readonly rateCount: number | null
  readonly rateMs: number | null
  readonly recovery: RecoveryMode | null
}

/** How many runs were released by when. */
type Releases = [at: number, count: number][]

const COLUMNS = 'workflow_id AS "workflowId", concurrency, rate_count AS "rateCount", rate_ms AS "rateMs", recovery'
const MAX_RELEASED = 500
/** Releases are counted in so many steps for each period, which keeps their list short at any rate. */
const STEPS = 200

export function allPolicies(): Query<PolicyRow[]> {
  return rows(`SELECT ${COLUMNS} FROM baton_policy`)
}

export function savePolicy({workflowId, concurrency, rateCount, rateMs, recovery}: PolicyRow): Query<number> {
  return change(
    `INSERT INTO baton_policy (workflow_id, concurrency, rate_count, rate_ms, recovery) VALUES (?, ?, ?, ?, ?)
     ON CONFLICT (workflow_id) DO UPDATE SET concurrency = excluded.concurrency, rate_count = excluded.rate_count,
       rate_ms = excluded.rate_ms, recovery = excluded.recovery`,
    workflowId,
    concurrency,
    rateCount,
    rateMs,
    recovery,
  )
}

const queued = (isReleased: 0 | 1): string =>
  `baton_execution WHERE status = 'new' AND workflow_id = ? AND is_released = ${isReleased}`

export function* hasHeldRuns(workflowId: string): Query<boolean> {
  return (yield* row(`SELECT 1 FROM ${queued(0)} LIMIT 1`, workflowId)) !== undefined
}

export function firstReleased(workflowId: string): Query<Queued | undefined> {
  return row(`SELECT ${QUEUED_COLUMNS} FROM ${queued(1)} ORDER BY priority, baton_execution.id LIMIT 1`, workflowId)
}

/** Lets one run through, whatever the limits are. */
export function releaseOne(id: string): Query<number> {
  return change(`UPDATE baton_execution SET is_released = 1 WHERE id = ? AND ${STATUS} = 'new'`, id)
}

/** How many of a workflow's runs have been released and not yet started, and how many are running. */
export function* runsUnderWay(workflowId: string): Query<{released: number; running: number}> {
  // The index by workflow would lead through all its past executions, so the condition hides from it.
  const running = `baton_execution WHERE status = 'running' AND ${NOT_SUCCESS} AND workflow_id || '' = ?`
  // One statement sees one moment. Two would miss a run that a recovery queues again between them.
  const sql = `SELECT (SELECT count(*) FROM ${queued(1)}) AS released, (SELECT count(*) FROM ${running}) AS running`
  return (yield* row<{released: number; running: number}>(sql, workflowId, workflowId)) ?? {released: 0, running: 0}
}

export interface Release {
  readonly runs: readonly Queued[]
  /** When there may be room again, even if no run ends. */
  readonly againAt?: number
}

/** Lets as many held runs through as the policy has room for, in order. Run it in a transaction of its own. */
export function* release(workflowId: string, now: number): Query<Release> {
  const sql = `SELECT ${COLUMNS}, releases FROM baton_policy WHERE workflow_id = ? FOR UPDATE`
  const policy = yield* row<PolicyRow & {releases: string | null}>(sql, workflowId)
  if (!policy) return {runs: []}
  const [concurrency, rateCount] = [policy.concurrency ?? Infinity, policy.rateCount ?? Infinity]
  const rateMs = policy.rateMs ?? 0
  const stepMs = rateMs / STEPS
  // After the clock has gone back, what lies ahead of it counts for one more period.
  const recent = (parseOrUndefined<Releases>(policy.releases) ?? [])
    .map(([at, count]): Releases[number] => [Math.min(at, now + stepMs), count])
    .filter(([at]) => at + rateMs > now)
  const byRate = recent.reduce((room, [, count]) => room - count, rateCount)
  const {released, running} = yield* runsUnderWay(workflowId)
  // Released runs that wait for a worker would all start at once, so there are never more than one period's.
  const room = Math.min(concurrency - released - running, byRate, rateCount - released, MAX_RELEASED)
  const runs = room > 0 ? yield* markReleased(workflowId, room) : []
  if (rateMs) {
    const at = Math.ceil(now / stepMs) * stepMs
    const earlier = recent.at(-1)?.[0] === at ? (recent.pop()?.[1] ?? 0) : 0
    if (earlier + runs.length > 0) recent.push([at, earlier + runs.length])
    const releases = JSON.stringify(recent)
    if (releases !== policy.releases) {
      yield* change('UPDATE baton_policy SET releases = ? WHERE workflow_id = ?', releases, workflowId)
    }
  }
  if (runs.length === MAX_RELEASED) return {runs, againAt: now}
  const isHeldByRate = runs.length >= byRate && (yield* hasHeldRuns(workflowId))
  return {runs, againAt: isHeldByRate ? (recent[0]?.[0] ?? now) + rateMs : undefined}
}

function* markReleased(workflowId: string, limit: number): Query<Queued[]> {
  const runs = yield* rows<Queued>(
    `UPDATE baton_execution SET is_released = 1
     WHERE id IN (SELECT id FROM ${queued(0)} ORDER BY priority, id LIMIT ?) AND ${STATUS} = 'new'
     RETURNING ${QUEUED_COLUMNS}`,
    workflowId,
    limit,
  )
  return runs.sort((a, b) => a.priority - b.priority || Number(a.executionId) - Number(b.executionId))
}
