import {createRequire} from 'node:module'
import {Worker} from 'node:worker_threads'
import type Sqlite from 'better-sqlite3'
import type {SqliteSettings} from '../../config/database.js'

/** A checkpoint syncs the disk, so rarer ones are cheaper. This many pages make a log of 32 MB. */
export const CHECKPOINT_PAGES = 8000
export const LOOK_EVERY_MS = 100

export interface LogState {
  /** The pages in the write-ahead log, or -1 if another checkpoint is under way. */
  readonly log: number
  readonly checkpointed: number
}

export function checkpoint(connection: Sqlite.Database, mode: 'NOOP' | 'PASSIVE' | 'RESTART'): LogState {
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
export class Checkpointer {
  private thread: Worker | undefined
  private lookedAt = 0

  constructor(
    private readonly connection: Sqlite.Database,
    private readonly settings: SqliteSettings,
  ) {}

  /** To be called between transactions. */
  look(): void {
    if (this.thread || performance.now() - this.lookedAt < LOOK_EVERY_MS) return
    this.lookedAt = performance.now()
    if (!needsCheckpoint(this.connection)) return
    const entry = createRequire(import.meta.url).resolve('#dist/lib/store/drivers/checkpoint-thread.js')
    this.thread = new Worker(entry, {workerData: this.settings})
    // What makes it fail, such as a full disk, fails the writes too, and they report it.
    this.thread.on('error', () => {}).unref()
    this.thread.once('exit', () => {
      this.thread = undefined
    })
  }

  async stop(): Promise<void> {
    await this.thread?.terminate()
  }
}
