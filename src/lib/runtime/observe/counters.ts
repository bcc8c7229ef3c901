import type {Cache, Totals} from '../../transport/cache.js'
import type {Tally} from './tally.js'

const KEY = 'counters'
/** An instance that counts nothing for this long starts from zero again, in all its processes at once. */
const KEEP_MS = 30 * 86_400_000
const EVENTS = {success: 'success', canceled: 'cancelled', error: 'failed', crashed: 'failed'} as const

/** The upper bounds of the buckets in which durations are counted. */
export const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600]

export type Labels = Readonly<Record<string, string | number>>
export type Subject =
  | `workflow_${'started' | (typeof EVENTS)[keyof typeof EVENTS]}`
  | `job_${keyof Tally['jobs']}`
  | 'execution_seconds'
  | 'call_seconds'

export interface Series {
  readonly labels: Labels
  readonly sum: number
  /** For durations: how many fell into each bucket, and last how many into none. */
  readonly buckets: readonly number[]
}

/** What all processes have counted. It is kept in the cache, so it outlives each of them and is the same for all. */
export class Counters {
  constructor(
    private readonly cache: Cache,
    private readonly settings: {readonly workflowIdLabel: boolean},
  ) {}

  /** Counts that cannot be stored are dropped: a repeated addition might count twice. */
  add(tally: Tally): Promise<void> {
    return this.cache.add(KEY, this.amountsOf(tally), KEEP_MS).catch(() => {})
  }

  async read(): Promise<(subject: Subject) => Series[]> {
    const found = new Map<Subject, Map<string, {labels: Labels; sum: number; buckets: number[]}>>()
    for (const [name, total] of Object.entries(await this.cache.totals(KEY))) {
      const [subject, labels, bucket]: [Subject, Labels, number | null] = JSON.parse(name)
      const [all, key] = [found.get(subject) ?? new Map(), JSON.stringify(labels)]
      const series = all.get(key) ?? {labels, sum: 0, buckets: Array(SECONDS.length + 1).fill(0)}
      if (bucket === null) series.sum = total
      else series.buckets[bucket] = total
      found.set(subject, all.set(key, series))
    }
    return (subject) => [...(found.get(subject)?.values() ?? [])]
  }

  private amountsOf({started, ended, calls, jobs}: Tally): Totals {
    const amounts: Record<string, number> = {}
    const count = (subject: Subject, labels: Labels, amount = 1, bucket?: number): void => {
      const name = JSON.stringify([subject, labels, bucket])
      amounts[name] = (amounts[name] ?? 0) + amount
    }
    const time = (subject: Subject, labels: Labels, seconds: number): void => {
      count(subject, labels, Math.max(0, seconds))
      count(subject, labels, 1, SECONDS.findLastIndex((bound) => bound < seconds) + 1)
    }
    const workflow = (id: string): Labels => (this.settings.workflowIdLabel ? {workflow_id: id} : {})
    for (const workflowId of started) count('workflow_started', workflow(workflowId))
    for (const {workflowId, mode, status, seconds} of ended) {
      count(`workflow_${EVENTS[status]}`, workflow(workflowId))
      time(
        'execution_seconds',
        {status: status === 'success' ? status : 'failed', mode, ...workflow(workflowId)},
        seconds,
      )
    }
    for (const {method, status, path, workflowId, seconds} of calls) {
      time('call_seconds', {method, status_code: status, webhook_path: path, workflow_id: workflowId}, seconds)
    }
    for (const event of ['enqueued', 'completed', 'failed'] as const) count(`job_${event}`, {}, jobs[event])
    return amounts
  }
}
