import type {Owner} from '../../store/execution-row.js'
import {sleep, systemClock} from '../../support/clock.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {JobQueue} from '../../transport/job-queue.js'
import type {LocalWorker} from '../admission/admission.js'
import type {Assignment} from '../admission/launch.js'
import {MAX_IN_PROCESS} from '../admission/limits.js'
import type {Lane} from '../admission/queues.js'
import type {Executor} from '../execution/executor.js'
import type {Recovery} from '../leader/recovery.js'
import type {Deployment} from '../workflows/deployment.js'
import type {Claims} from './claims.js'
import type {Reconciler} from './reconciler.js'
import type {Slots} from './slots.js'
import type {StandIn} from './stand-in.js'

const IDLE_POLL_MS = 5

export interface WorkerParts {
  readonly owner: Owner
  readonly log: Logger
  readonly deployment: Deployment
  readonly recovery: Recovery
  readonly executor: Executor
  readonly claims: Claims
  readonly slots: Slots
  readonly reconciler: Reconciler
  /** The lanes that have no limit here, so that what this process admits to them needs no job. */
  readonly openLanes: readonly Lane[]
  /** For a process whose life others judge. */
  readonly standIn?: StandIn
}

/** The part of a process that runs workflows: all of a worker, and some of a main in regular mode. */
export class Worker implements LocalWorker {
  private readonly queues: JobQueue[] = []
  private isTakingWork = true

  constructor(private readonly parts: WorkerParts) {
    parts.deployment.onChange(() => void this.followPause())
  }

  get executionIds(): string[] {
    return [...this.parts.executor.active.keys()]
  }

  get isIdle(): boolean {
    return this.parts.executor.active.size === 0 && this.parts.claims.inHand.size === 0
  }

  hasRoomFor(lane: Lane): boolean {
    const {openLanes, executor} = this.parts
    return this.takesWork && openLanes.includes(lane) && executor.active.size < MAX_IN_PROCESS
  }

  run(assignment: Assignment): void {
    void this.parts.executor.execute(assignment)
  }

  async consume(queue: JobQueue, concurrency: number): Promise<void> {
    this.queues.push(queue)
    await this.followPause()
    queue.consume({concurrency}, (job) => {
      const {standIn, slots, claims} = this.parts
      standIn?.start()
      // A job that the queue does not take again is found by the sweep.
      const queueAgain = (): void => void queue.enqueue(job).catch(() => {})
      return slots.take(job, () => claims.process(job), queueAgain)
    })
  }

  /** Call it after each heartbeat that is committed. */
  noteBeat(): void {
    this.parts.standIn?.noteBeat()
  }

  reconcile(): Promise<void> {
    return this.parts.reconciler.reconcile()
  }

  /** From now on, what is admitted stays `new` for another process, or the next boot. */
  stopTakingWork(): Promise<void> {
    this.isTakingWork = false
    return this.followPause()
  }

  async untilIdle(signal: AbortSignal): Promise<void> {
    while (!this.isIdle && !signal.aborted) await sleep(systemClock, IDLE_POLL_MS)
  }

  /** Gives up what is still running, exactly as if the process had been lost: a sleeping Wait is kept, the rest crash. */
  async close(): Promise<void> {
    const {executor, recovery, owner, standIn} = this.parts
    await standIn?.stop()
    if (this.isIdle) return
    for (const execution of executor.active.values()) execution.stop.request('abandoned')
    await recovery.settleLost(owner.id, 'its process shut down before it had finished')
  }

  private get takesWork(): boolean {
    return this.isTakingWork && !this.parts.deployment.current.isPaused
  }

  private async followPause(): Promise<void> {
    const takes = this.takesWork
    await Promise.all(this.queues.map((queue) => (takes ? queue.resume() : queue.pause()))).catch((error) => {
      this.parts.log.warn(`The queue could not be ${takes ? 'resumed' : 'paused'}: ${messageOf(error)}`)
    })
  }
}
