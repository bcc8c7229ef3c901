import {createRequire} from 'node:module'
import {Worker} from 'node:worker_threads'
import type Sqlite from 'better-sqlite3'
import type {SqliteSettings} from '../../config/database.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'

/** A checkpoint syncs the disk, so rarer ones are cheaper. This many pages make a log of 32 MB. */
export const CHECKPOINT_PAGES = 8000
export const LOOK_EVERY_MS = 100
const RETRY_MS = 10_000
/** Less than a megabyte is not worth holding writers up for. */
const WORTH_SHRINKING_PAGES = 256

export interface CheckpointTask extends SqliteSettings {
  /** Empties the log once, instead of keeping it short. */
  readonly truncates: boolean
}

export interface LogState {
  /** The pages in the write-ahead log, or -1 if another checkpoint is under way. */
  readonly log: number
  readonly checkpointed: number
}

export function checkpoint(connection: Sqlite.Database, mode: 'NOOP' | 'PASSIVE' | 'RESTART' | 'TRUNCATE'): LogState {
  return (connection.pragma(`wal_checkpoint(${mode})`) as [LogState])[0]
}

export function needsCheckpoint(connection: Sqlite.Database): boolean {
  const {log, checkpointed} = checkpoint(connection, 'NOOP')
  return log >= CHECKPOINT_PAGES && checkpointed < log
}

/**
 * Has a thread copy the write-ahead log into the database. SQLite's own way does that inside a commit, which blocks the
 * event loop, and beside other writers it never catches up, so that every later commit syncs the disk too.
 */
export class WalCheckpointer {
  private thread: Worker | undefined
  private nextLookAt = 0
  private reclaimedPages = 0

  constructor(
    private readonly connection: Sqlite.Database,
    private readonly settings: SqliteSettings,
    private readonly log: Logger,
  ) {}

  /** To be called between transactions. */
  look(): void {
    if (this.thread || performance.now() < this.nextLookAt) return
    this.nextLookAt = performance.now() + LOOK_EVERY_MS
    if (needsCheckpoint(this.connection)) this.startThread(false)
  }

  noteReclaimed(pages: number): void {
    this.reclaimedPages += pages
    this.look()
  }

  /** Reclaimed pages leave the disk only with a checkpoint, which on a quiet instance nothing else brings about. */
  shrinkFiles(): void {
    if (this.thread || this.reclaimedPages < WORTH_SHRINKING_PAGES) return
    this.startThread(true).once('message', () => {
      this.reclaimedPages = 0
    })
  }

  async stop(): Promise<void> {
    await this.thread?.terminate()
  }

  private startThread(truncates: boolean): Worker {
    const entry = createRequire(import.meta.url).resolve('#dist/lib/store/drivers/wal-checkpoint-thread.js')
    this.thread = new Worker(entry, {workerData: {...this.settings, truncates} satisfies CheckpointTask})
    this.thread.unref()
    this.thread.on('error', (error) => {
      this.nextLookAt = performance.now() + RETRY_MS
      this.log.warn(`SQLite's log could not be copied into the database: ${messageOf(error)}`)
    })
    this.thread.once('exit', () => {
      this.thread = undefined
    })
    return this.thread
  }
}
