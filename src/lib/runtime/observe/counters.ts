import type {MetricsSettings} from '../../config/http.js'
import type {Cache, Totals} from '../../transport/cache.js'
import type {Messages} from '../../transport/messages.js'
import {type Tokens, tokensOf} from '../../workflow/tokens.js'
import type {Observed, Observer} from './events.js'

const KEY = 'counters'
/** An instance that counts nothing for this long starts from zero again, in all its processes at once. */
const KEEP_MS = 30 * 86_400_000
const EVENTS = {success: 'success', canceled: 'cancelled', error: 'failed', crashed: 'failed'} as const

/** The upper bounds of the buckets in which durations are counted. */
export const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600]

export type Labels = Readonly<Record<string, string | number>>
export type Subject =
  | `workflow_${'started' | (typeof EVENTS)[keyof typeof EVENTS]}`
  | `job_${'enqueued' | 'completed' | 'failed'}`
  | 'execution_seconds'
  | 'call_seconds'
  | 'tokens'

export interface Series {
  readonly labels: Labels
  readonly sum: number
  /** For durations: how many fell into each bucket, and last how many into none. */
  readonly buckets: readonly number[]
}

export interface CounterParts {
  readonly cache: Cache
  readonly isCacheShared: boolean
  readonly messages: Messages
  readonly settings: Pick<MetricsSettings, 'workflowIdLabel'>
}

/** What all processes have counted. It is kept in the cache, so it outlives each of them and is the same for all. */
export class Counters {
  /** What this process has counted since its last report. */
  private unreported: Record<string, number> | undefined

  constructor(private readonly parts: CounterParts) {
    parts.messages.on('counted', ({amounts}) => this.store(amounts))
  }

  readonly observe: Observer = (event) => {
    if (event.type === 'queued') this.count('job_enqueued', {})
    else if (event.type === 'job') this.count(event.hasFailed ? 'job_failed' : 'job_completed', {})
    else if (event.type === 'started') this.count('workflow_started', this.labelsOf(event))
    else if (event.type === 'node') this.countTokens(tokensOf(event.node, event.run), event)
    else if (event.type === 'ended') {
      const {status, mode, durationMs} = event
      const labels = this.labelsOf(event)
      this.count(`workflow_${EVENTS[status]}`, labels)
      this.time('execution_seconds', {status: status === 'success' ? status : 'failed', mode, ...labels}, durationMs)
    } else if (event.type === 'call') {
      const {endpoint, status, workflowId, durationMs} = event
      const labels = {
        method: endpoint.method,
        status_code: status,
        webhook_path: endpoint.path,
        workflow_id: workflowId,
      }
      this.time('call_seconds', labels, durationMs)
    }
  }

  report(): void {
    const {unreported: amounts, parts} = this
    this.unreported = undefined
    // Where processes share no cache, each one adds up what it hears.
    if (amounts && !parts.isCacheShared) parts.messages.broadcast({type: 'counted', amounts})
    else if (amounts) this.store(amounts)
  }

  async read(): Promise<(subject: Subject) => Series[]> {
    const found = new Map<Subject, Map<string, {labels: Labels; sum: number; buckets: number[]}>>()
    for (const [name, total] of Object.entries(await this.parts.cache.totals(KEY))) {
      const [subject, labels, bucket]: [Subject, Labels, number | null] = JSON.parse(name)
      const [all, key] = [found.get(subject) ?? new Map(), JSON.stringify(labels)]
      const series = all.get(key) ?? {labels, sum: 0, buckets: Array(SECONDS.length + 1).fill(0)}
      if (bucket === null) series.sum = total
      else series.buckets[bucket] = total
      found.set(subject, all.set(key, series))
    }
    return (subject) => [...(found.get(subject)?.values() ?? [])]
  }

  /** Counts that cannot be stored are dropped: a repeated addition might count twice. */
  private store(amounts: Totals): void {
    this.parts.cache.add(KEY, amounts, KEEP_MS).catch(() => {})
  }

  private count(subject: Subject, labels: Labels, amount = 1, bucket?: number): void {
    const name = JSON.stringify([subject, labels, bucket])
    this.unreported ??= {}
    this.unreported[name] = (this.unreported[name] ?? 0) + amount
  }

  private countTokens(tokens: Tokens | undefined, observed: Observed): void {
    if (!tokens) return
    for (const type of ['input', 'output'] as const) {
      this.count('tokens', {model: tokens.model, type, ...this.labelsOf(observed)}, tokens[type])
    }
  }

  private time(subject: Subject, labels: Labels, ms: number): void {
    const seconds = Math.max(0, ms / 1000)
    this.count(subject, labels, seconds)
    this.count(subject, labels, 1, SECONDS.findLastIndex((bound) => bound < seconds) + 1)
  }

  private labelsOf({workflowId}: Observed): Labels {
    return this.parts.settings.workflowIdLabel ? {workflow_id: workflowId} : {}
  }
}
