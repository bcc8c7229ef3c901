import {type Entry, JobLedger} from '../job-ledger.js'
import type {Job, JobCounts, JobQueue, JobStatus} from '../job-queue.js'

interface Consumer {
  concurrency: number
  inHand: number
  readonly handle: (job: Job) => Promise<void>
}

export class MemoryJobQueue implements JobQueue {
  private readonly ledger = new JobLedger()
  private consumer?: Consumer
  private paused = false
  private dispatchIsDue = false

  async enqueue(job: Job): Promise<void> {
    this.ledger.add(job)
    this.dispatchSoon()
  }

  async statusOf(jobs: readonly Job[]): Promise<JobStatus[]> {
    return this.ledger.statusOf(jobs)
  }

  async counts(): Promise<JobCounts> {
    return this.ledger.counts()
  }

  consume({concurrency}: {concurrency: number}, handle: Consumer['handle']): void {
    this.consumer = {concurrency, inHand: 0, handle}
    this.dispatchSoon()
  }

  setConcurrency(concurrency: number): void {
    if (this.consumer) this.consumer.concurrency = concurrency
    this.dispatchSoon()
  }

  async pause(): Promise<void> {
    this.paused = true
  }

  async resume(): Promise<void> {
    this.paused = false
    this.dispatchSoon()
  }

  async close(): Promise<void> {
    this.consumer = undefined
  }

  /** As with the other queues, a handler never runs inside the call that enqueued its job. */
  private dispatchSoon(): void {
    if (this.dispatchIsDue) return
    this.dispatchIsDue = true
    void Promise.resolve().then(this.dispatch)
  }

  private readonly dispatch = (): void => {
    this.dispatchIsDue = false
    while (this.consumer && this.consumer.inHand < this.consumer.concurrency && !this.paused) {
      const entry = this.ledger.take()
      if (!entry) return
      void this.run(this.consumer, entry)
    }
  }

  private async run(consumer: Consumer, {job, key}: Entry): Promise<void> {
    consumer.inHand++
    try {
      await consumer.handle(job)
      this.ledger.finish(key, 'completed')
    } catch {
      this.ledger.finish(key, 'failed')
    }
    consumer.inHand--
    this.dispatchSoon()
  }
}
