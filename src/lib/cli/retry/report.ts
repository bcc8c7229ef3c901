import countBy from 'lodash-es/countBy.js'
import type {ApiClient} from '../api/client.js'
import {progressBar} from '../terminal/live-view.js'
import {plain} from '../terminal/style.js'
import {groupLines, retryableOf, type Skipped} from './plan.js'
import type {Retry} from './retrier.js'

const MAX_REASONS = 5

const WORDS = {
  success: 'succeeded',
  error: 'failed again',
  crashed: 'crashed',
  canceled: 'stopped',
  waiting: 'waiting',
  started: 'under way',
  taken: 'retried by someone else',
  left: 'left for a later run',
  skipped: 'refused',
  planned: 'not started',
} as const

/** One failure in `retry --json`. */
export interface RetryRecord {
  readonly id: string
  readonly outcome: Retry['outcome']
  readonly retryId?: string
  readonly reason?: string
  readonly workflowId?: string
  readonly node?: string | null
  readonly error?: string | null
  readonly inDoubt?: Retry['checkpoint']['inDoubt']
}

const isTaken = (refusal?: {code: string}): boolean => refusal?.code === 'already-retried'

export function hasFailed({outcome}: Retry): boolean {
  return outcome === 'error' || outcome === 'crashed' || outcome === 'canceled'
}

/** Those that should have been retried and cannot be. */
export function refusalsOf(retries: readonly Retry[], skipped: readonly Skipped[]): string[] {
  const all = [...skipped, ...retries.flatMap(({refusal}) => refusal ?? [])]
  return [...new Set(all.filter((refusal) => !isTaken(refusal)).map(({message}) => message))]
}

export function reasonLines(reasons: readonly string[]): string[] {
  const rest = reasons.length - MAX_REASONS
  return [...reasons.slice(0, MAX_REASONS).map((reason) => plain(reason)), ...(rest > 0 ? [`And ${rest} more.`] : [])]
}

export function tallyOf(retries: readonly Retry[]): string {
  const counts = countBy(retries, ({outcome, refusal}) =>
    isTaken(refusal) ? 'taken' : refusal?.code === 'just-retried' ? 'left' : outcome,
  )
  return Object.entries(WORDS)
    .flatMap(([outcome, word]) => (counts[outcome] ? `${counts[outcome]} ${word}` : []))
    .join(', ')
}

export function progressLine(retries: readonly Retry[]): string {
  const done = retries.filter(({outcome}) => outcome !== 'planned' && outcome !== 'started').length
  return `${progressBar(done / retries.length, 20)} ${tallyOf(retries)}`
}

/** Where and why the retries that failed did so, which need not be where their first attempts did. */
export async function newFailureLines(api: ApiClient, retries: readonly Retry[]): Promise<string[]> {
  const ids = retries.filter(hasFailed).flatMap(({retryId}) => retryId ?? [])
  return groupLines(await retryableOf(api, ids))
}

export function recordsOf(retries: readonly Retry[], skipped: readonly Skipped[]): RetryRecord[] {
  return [
    ...retries.map(({checkpoint: {executionId: id, workflowId, node, error, inDoubt}, outcome, retryId, refusal}) => ({
      id,
      outcome,
      retryId,
      reason: refusal?.message,
      workflowId,
      node,
      error,
      inDoubt,
    })),
    ...skipped.map(({id, message}) => ({id, outcome: 'skipped' as const, reason: message})),
  ]
}
