import {createRequire} from 'node:module'
import {Worker} from 'node:worker_threads'
import type {DatabaseSettings} from '../../config/database.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'

/** Places in the shared counters: how often the event loop has come round, and how many heartbeats it has committed. */
export const TURNS = 0
export const BEATS = 1
export const LOOK_EVERY_MS = 1000

export interface StandInOptions {
  readonly database: DatabaseSettings
  readonly ownerId: string
  /** Whether a hypervisor listens for this process's pulse. */
  readonly isSupervised: boolean
  readonly counters: Int32Array
}

/**
 * Has a thread send this process's heartbeats while it cannot: during a long parse, or behind a write that waits for a
 * lock. A process that is frozen or gone takes the thread with it.
 */
export class StandIn {
  private readonly counters = new Int32Array(new SharedArrayBuffer(8))
  private thread: Worker | undefined
  private timer: NodeJS.Timeout | undefined

  constructor(
    private readonly options: Omit<StandInOptions, 'counters'>,
    private readonly log: Logger,
  ) {}

  /** A thread costs memory, so it starts with the first job. */
  start(): void {
    if (this.thread) return
    const {options, counters} = this
    const entry = createRequire(import.meta.url).resolve('#dist/lib/runtime/worker/stand-in-thread.js')
    this.thread = new Worker(entry, {workerData: {...options, counters} satisfies StandInOptions})
    this.thread.on('error', (error) => this.log.warn(`A busy worker may be taken for lost: ${messageOf(error)}`))
    this.thread.unref()
    this.timer = setInterval(() => Atomics.add(counters, TURNS, 1), LOOK_EVERY_MS).unref()
  }

  noteBeat(): void {
    Atomics.add(this.counters, BEATS, 1)
  }

  async stop(): Promise<void> {
    clearInterval(this.timer)
    await this.thread?.terminate()
  }
}
