import type {RedisSettings} from '../../config/transports.js'
import {type Job, type JobCounts, type JobQueue, type JobStatus, keyOf} from '../job-queue.js'
import {type BullQueue, openBull} from './bull.js'
import type {Connection} from './connection.js'
import {JobConsumer} from './job-consumer.js'
import {addInTurns} from './turns.js'

const TALLY_EVERY_MS = 250
/** Bull stamps a job's hash with `processedOn` in the script that makes it active. */
const STATUSES = `local statuses = {}
for index, key in ipairs(KEYS) do
  statuses[index] = redis.call('EXISTS', key) == 0 and 'absent'
    or redis.call('HEXISTS', key, 'processedOn') == 1 and 'active' or 'waiting'
end
return statuses`

export class RedisJobQueue implements JobQueue {
  private readonly bull: BullQueue
  /** Bull counts only the finished jobs that it keeps, so outcomes are added up under this key. */
  private readonly tallyKey: string
  private untallied?: {completed: number; failed: number}
  private batch?: {readonly jobs: Job[]; readonly added: Promise<void>}
  private consumer?: JobConsumer
  private paused = false

  constructor(
    private readonly connection: Connection,
    private readonly settings: RedisSettings,
  ) {
    this.bull = openBull(connection, settings)
    this.tallyKey = connection.key('job-outcomes')
  }

  /** The jobs of one turn of the event loop share a script. */
  enqueue(job: Job): Promise<void> {
    if (!this.batch) {
      const jobs: Job[] = []
      const added = new Promise(setImmediate).then(() => {
        this.batch = undefined
        return this.connection.call(addInTurns(jobs, this.bull))
      })
      this.batch = {jobs, added}
    }
    this.batch.jobs.push(job)
    return this.batch.added
  }

  async statusOf(jobs: readonly Job[]): Promise<JobStatus[]> {
    if (jobs.length === 0) return []
    const keys = jobs.map((job) => this.bull.toKey(keyOf(job)))
    return (await this.connection.call(this.connection.client.eval(STATUSES, keys.length, keys))) as JobStatus[]
  }

  async counts(): Promise<JobCounts> {
    const {bull, connection} = this
    const [waiting, active, {completed = 0, failed = 0}] = await connection.call(
      Promise.all([bull.getWaitingCount(), bull.getActiveCount(), connection.client.hgetall(this.tallyKey)]),
    )
    return {waiting, active, completed: Number(completed), failed: Number(failed)}
  }

  consume({concurrency}: {concurrency: number}, handle: (job: Job) => Promise<void>): void {
    const onFinished = (outcome: 'completed' | 'failed'): void => {
      if (!this.untallied) setTimeout(() => this.tally(), TALLY_EVERY_MS).unref()
      this.untallied ??= {completed: 0, failed: 0}
      this.untallied[outcome]++
    }
    this.consumer = new JobConsumer(this.bull, this.connection, this.settings, {concurrency, handle, onFinished})
    if (!this.paused) this.consumer.resume()
  }

  setConcurrency(concurrency: number): void {
    this.consumer?.setConcurrency(concurrency)
  }

  async pause(): Promise<void> {
    this.paused = true
    await this.consumer?.pause()
  }

  async resume(): Promise<void> {
    this.paused = false
    this.consumer?.resume()
  }

  async close(): Promise<void> {
    const {consumer} = this
    this.consumer = undefined
    await Promise.allSettled([consumer?.close(), this.batch?.added, this.tally()])
    await this.bull.close()
  }

  private async tally(): Promise<void> {
    const outcomes = Object.entries(this.untallied ?? {})
    this.untallied = undefined
    const {connection} = this
    await connection.attempt(
      Promise.all(outcomes.map(([name, count]) => connection.client.hincrby(this.tallyKey, name, count))),
    )
  }
}
