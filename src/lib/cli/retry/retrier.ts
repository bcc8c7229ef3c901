import {setTimeout as sleep} from 'node:timers/promises'
import type {Checkpoint} from '../../http/api/retries.js'
import type {RetryOutcome} from '../../runtime/execution/retrying.js'
import type {Status} from '../../store/execution-row.js'
import {BatonError} from '../../support/errors.js'
import type {ApiClient} from '../api/client.js'
import {patiently} from '../api/waiting.js'

const BATCH = 50
const POLL_MS = {least: 20, most: 500}

/** What has become of one failure. It is `planned` until its retry has been `started` or it is `skipped`. */
export interface Retry {
  readonly checkpoint: Checkpoint
  outcome: 'planned' | 'skipped' | 'started' | Exclude<Status, 'new' | 'running'>
  retryId?: string
  /** Why it was skipped. */
  refusal?: {readonly code: string; readonly message: string}
}

export interface RetryOptions {
  readonly latest: boolean
  /** How many may be queued or running at once. One that waits no longer counts. */
  readonly concurrency: number
  /** Whether to follow the last ones too, until they end or wait. */
  readonly wait: boolean
  readonly signal: AbortSignal
  onProgress(): void
}

/** Works through retries in order, and notes on each what has become of it. The server sees to it that none is repeated. */
export class Retrier {
  private due: Retry[]
  private underWay: Retry[] = []

  constructor(
    private readonly api: ApiClient,
    retries: readonly Retry[],
    private readonly options: RetryOptions,
  ) {
    this.due = [...retries]
  }

  async run(): Promise<void> {
    const {wait, signal, onProgress} = this.options
    for (let pauseMs = POLL_MS.least; !signal.aborted; onProgress()) {
      if (await this.startSome()) continue
      if (this.due.length === 0 && (!wait || this.underWay.length === 0)) return
      await sleep(pauseMs)
      pauseMs = (await this.noteEnded()) ? POLL_MS.least : Math.min(2 * pauseMs, POLL_MS.most)
    }
  }

  /** Says whether it got any further. Those that a full backlog turns away stay due. */
  private async startSome(): Promise<boolean> {
    const {latest, concurrency} = this.options
    const batch = this.due.splice(0, Math.min(BATCH, concurrency - this.underWay.length))
    if (batch.length === 0) return false
    const ids = batch.map(({checkpoint}) => checkpoint.executionId)
    const outcomes = await patiently(() =>
      this.api.post<RetryOutcome[]>('/executions/retries', {ids, latest, elapsedMs: Math.ceil(performance.now())}),
    )
    const turnedAway: Retry[] = []
    for (const [at, outcome] of outcomes.entries()) {
      const retry = batch[at] as Retry
      if ('executionId' in outcome) {
        this.underWay.push(Object.assign(retry, {outcome: 'started', retryId: outcome.executionId}))
      } else if (outcome.code === 'backlog-full') turnedAway.push(retry)
      else Object.assign(retry, {outcome: 'skipped', refusal: outcome})
    }
    this.due.unshift(...turnedAway)
    return turnedAway.length === 0
  }

  /** Says whether any has ended or begun to wait. */
  private async noteEnded(): Promise<boolean> {
    const before = this.underWay.length
    for (const retry of this.underWay) {
      const status = await patiently(() => this.statusOf(retry))
      if (status !== 'new' && status !== 'running') retry.outcome = status
    }
    this.underWay = this.underWay.filter(({outcome}) => outcome === 'started')
    return this.underWay.length < before
  }

  /** The save settings may drop a retry that has succeeded or was stopped. The failure itself then tells which. */
  private async statusOf({checkpoint, retryId}: Retry): Promise<Status> {
    try {
      return (await this.api.record(retryId as string)).status
    } catch (error) {
      if (!(error instanceof BatonError) || error.refusal !== 'notFound') throw error
      return (await this.api.record(checkpoint.executionId)).retrySuccessId ? 'success' : 'canceled'
    }
  }
}
