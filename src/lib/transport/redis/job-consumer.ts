import type Bull from 'bull'
import type {RedisSettings} from '../../config/transports.js'
import type {Job} from '../job-queue.js'
import {type BullQueue, finishAndTake} from './bull.js'
import type {Connection} from './connection.js'

const POLL_MS = 1000
const MAX_FETCHES = 64

export interface ConsumerOptions {
  readonly concurrency: number
  readonly handle: (job: Job) => Promise<void>
  readonly onFinished: (outcome: 'completed' | 'failed') => void
}

/**
 * Takes jobs when Bull announces them. `Queue.process` is not used: it moves a job before it locks it, prefetches past a
 * pause, stops renewing a lock after one failure, and needs a finite concurrency.
 */
export class JobConsumer {
  private readonly inHand = new Set<Bull.Job<Job>>()
  private readonly fetches = new Set<Promise<void>>()
  private readonly timers: NodeJS.Timeout[]
  private concurrency: number
  private isTaking = false
  private announced = 0
  /** How many jobs may be waiting that no fetch is yet after. */
  private expected = 0

  constructor(
    private readonly bull: BullQueue,
    private readonly connection: Connection,
    {lockDurationMs, lockRenewMs, stalledIntervalMs}: RedisSettings,
    private readonly options: ConsumerOptions,
  ) {
    this.concurrency = options.concurrency
    connection.listen(`${bull.toKey('waiting')}@`, this.onAnnounced, '*')
    const renewLocks = (): Promise<unknown> =>
      Promise.all([...this.inHand].map((job) => job.extendLock(lockDurationMs)))
    this.timers = [setInterval(this.poll, POLL_MS), setInterval(() => connection.attempt(renewLocks()), lockRenewMs)]
    if (stalledIntervalMs > 0) this.timers.push(setInterval(() => bull.moveUnlockedJobsToWait(), stalledIntervalMs))
  }

  setConcurrency(concurrency: number): void {
    this.concurrency = concurrency
    this.fill()
  }

  resume(): void {
    this.isTaking = true
    void this.poll()
  }

  /** Jobs that are being fetched begin before this resolves. */
  async pause(): Promise<void> {
    this.isTaking = false
    await this.connection.attempt(Promise.all(this.fetches))
  }

  close(): Promise<void> {
    for (const timer of this.timers) clearInterval(timer)
    return this.pause()
  }

  private readonly onAnnounced = (): void => {
    this.announced++
    this.expected++
    this.fill()
  }

  /** Finds the jobs whose announcement this process missed. */
  private readonly poll = async (): Promise<void> => {
    const waiting = await this.connection.attempt(this.bull.getWaitingCount())
    this.expected = Math.max(this.expected, waiting ?? 0)
    this.fill()
  }

  private get wantsJob(): boolean {
    const room = Math.min(MAX_FETCHES, this.concurrency - this.inHand.size)
    return this.isTaking && this.expected > 0 && this.fetches.size < room
  }

  private fill(): void {
    while (this.wantsJob) this.fetch(this.bull.moveToActive())
  }

  private fetch(taking: Promise<Bull.Job<Job> | null>): void {
    const announcedBefore = this.announced
    this.expected--
    const fetched: Promise<void> = taking
      .catch(() => null)
      .then((job) => {
        this.fetches.delete(fetched)
        if (job) void this.run(job)
        // Others took the jobs, or Redis is away: only what was announced since can still be there.
        else this.expected = Math.min(this.expected, this.announced - announcedBefore)
        this.fill()
      })
    this.fetches.add(fetched)
  }

  private async run(job: Bull.Job<Job>): Promise<void> {
    this.inHand.add(job)
    try {
      await this.options.handle(job.data)
      this.options.onFinished('completed')
    } catch {
      this.options.onFinished('failed')
    }
    this.inHand.delete(job)
    // Nothing is kept, so either outcome just removes the job. If that fails, its lock lapses and a sweep removes it.
    if (this.wantsJob) this.fetch(finishAndTake(this.bull, job).catch(() => this.bull.moveToActive()))
    else job.moveToCompleted(undefined, false, true).catch(() => {})
  }
}
