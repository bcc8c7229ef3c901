import {setImmediate as nextTurn} from 'node:timers/promises'
import type {Database} from '../../store/database.js'
import {countFailures, type FailureCount} from '../../store/queries/failures.js'
import {type TallyRow, talliesSince} from '../../store/queries/tallies.js'
import {workflowHeadings} from '../../store/queries/workflows.js'
import {Tally} from '../../store/tally.js'

const TREND_STEPS = 12
const ROWS_A_TURN = 1000
const MAX_FAILURES_READ = 10_000
const MAX_ERRORS = 3

export interface WorkflowStats {
  workflowId: string
  /** Null once the workflow has been deleted. */
  name: string | null
  runs: number
  failed: number
  canceled: number
  p50Ms: number | null
  p95Ms: number | null
  slowestNode: {name: string; meanMs: number} | null
  tokens: number
  trend: Step[]
  errors: CommonError[]
}

interface Step {
  runs: number
  failed: number
}

interface CommonError {
  node: string | null
  message: string
  count: number
}

interface Period {
  readonly since: number
  readonly now: number
}

interface Sum {
  readonly tally: Tally
  readonly trend: Step[]
}

/** Of each workflow with a run that ended in the period. Those with most failures come first, and then the busiest. */
export async function readStats(database: Database, period: Period): Promise<WorkflowStats[]> {
  const sums = await sumsByWorkflow(await database.read(() => talliesSince(period.since)), period)
  const errors = errorsByWorkflow(await database.read(() => countFailures(period.since, MAX_FAILURES_READ)))
  const names = new Map((await database.read(workflowHeadings)).map(({id, name}) => [id, name]))
  const stats = [...sums].map(([workflowId, {tally, trend}]): WorkflowStats => {
    const {runs, failed, canceled, tokens, nodeMs} = tally
    const [slowest] = [...nodeMs].sort(([, a], [, b]) => b - a)
    return {
      workflowId,
      name: names.get(workflowId) ?? null,
      runs,
      failed,
      canceled,
      p50Ms: tally.percentileMs(50) ?? null,
      p95Ms: tally.percentileMs(95) ?? null,
      slowestNode: slowest ? {name: slowest[0], meanMs: Math.round(slowest[1] / runs)} : null,
      tokens,
      trend: trend.map((step) => ({runs: Math.ceil(step.runs), failed: Math.ceil(step.failed)})),
      errors: [...(errors.get(workflowId)?.values() ?? [])].sort((a, b) => b.count - a.count).slice(0, MAX_ERRORS),
    }
  })
  return stats.sort((a, b) => b.failed - a.failed || b.runs - a.runs)
}

async function sumsByWorkflow(rows: readonly TallyRow[], period: Period): Promise<Map<string, Sum>> {
  const sums = new Map<string, Sum>()
  for (const [index, row] of rows.entries()) {
    if (index % ROWS_A_TURN === 0) await nextTurn()
    const sum = sums.get(row.workflowId) ?? {
      tally: new Tally(),
      trend: Array.from({length: TREND_STEPS}, () => ({runs: 0, failed: 0})),
    }
    sums.set(row.workflowId, sum)
    const {runs, failed} = sum.tally
    sum.tally.merge(row.tally)
    const steps = sum.trend.slice(stepAt(row.startsAt, period), stepAt(row.endsAt - 1, period) + 1)
    for (const step of steps) {
      step.runs += (sum.tally.runs - runs) / steps.length
      step.failed += (sum.tally.failed - failed) / steps.length
    }
  }
  return sums
}

function stepAt(time: number, {since, now}: Period): number {
  const step = Math.floor((TREND_STEPS * (time - since)) / Math.max(1, now - since))
  return Math.max(0, Math.min(step, TREND_STEPS - 1))
}

/** Messages that differ only in a long number, such as an order's, are one error. A status code is shorter. */
function errorsByWorkflow(failures: readonly FailureCount[]): Map<string, Map<string, CommonError>> {
  const workflows = new Map<string, Map<string, CommonError>>()
  for (const {workflowId, node, message, count} of failures) {
    const errors = workflows.get(workflowId) ?? new Map<string, CommonError>()
    const key = JSON.stringify([node, message.replace(/\d{4,}/g, '0')])
    errors.set(key, {node, message, count: count + (errors.get(key)?.count ?? 0)})
    workflows.set(workflowId, errors)
  }
  return workflows
}
