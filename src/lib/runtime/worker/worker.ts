import {setTimeout as sleep} from 'node:timers/promises'
import {messageOf} from '../../support/errors.js'
import type {JobQueue} from '../../transport/job-queue.js'
import {Executor} from '../execution/executor.js'
import {settleLost} from '../leader/recovery.js'
import type {Services} from '../services.js'
import {Claims} from './claims.js'
import {Reconciler} from './reconciler.js'
import type {StandIn} from './stand-in.js'

const IDLE_POLL_MS = 5

/** The part of a process that runs workflows: a worker's, or a main's in regular mode. */
export class Worker {
  readonly executor: Executor
  readonly reconciler: Reconciler
  private readonly processor: Claims
  private readonly queues: JobQueue[] = []
  private isTakingJobs = true

  constructor(
    private readonly services: Services,
    /** For a process whose life others judge. */
    readonly standIn?: StandIn,
  ) {
    this.executor = new Executor(services)
    this.processor = new Claims(services, this.executor, services.settings.executions.mode === 'queue')
    this.reconciler = new Reconciler(services, this.executor, this.processor)
    services.deployment.onChange(() => void this.followPause())
  }

  get isIdle(): boolean {
    return this.executor.active.size === 0 && this.processor.inHand.size === 0
  }

  async consume(queue: JobQueue, concurrency: number): Promise<void> {
    this.queues.push(queue)
    await this.followPause()
    queue.consume({concurrency}, (job) => {
      this.standIn?.start()
      return this.processor.process(job)
    })
  }

  stopTakingJobs(): Promise<void> {
    this.isTakingJobs = false
    return this.followPause()
  }

  async untilIdle(signal: AbortSignal): Promise<void> {
    while (!this.isIdle && !signal.aborted) await sleep(IDLE_POLL_MS)
  }

  /** Gives up what is still running, exactly as if the process had been lost: a sleeping Wait is kept, the rest crash. */
  async abandon(cause: string): Promise<void> {
    for (const execution of this.executor.active.values()) execution.stop('abandoned')
    await settleLost(this.services.owner.id, cause, this.services)
  }

  private async followPause(): Promise<void> {
    const takes = this.isTakingJobs && !this.services.deployment.snapshot.isPaused
    await Promise.all(this.queues.map((queue) => (takes ? queue.resume() : queue.pause()))).catch((error) => {
      this.services.log.warn(`The queue could not be ${takes ? 'resumed' : 'paused'}: ${messageOf(error)}`)
    })
  }
}
