import type Sqlite from 'better-sqlite3'
import type {SqliteSettings} from '../../config/database.js'
import type {MaybePromise} from '../../support/async.js'
import {codeOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {Query, Statement} from '../sql.js'
import {type Driver, type Failure, withTablePrefix} from './driver.js'
import {connect} from './sqlite-connection.js'
import {FILE_GONE, SqliteFiles} from './sqlite-files.js'
import {CHECKPOINT_PAGES, WalCheckpointer} from './wal-checkpointer.js'

const OPEN_TIMEOUT_MS = 30_000
/** At this size a commit checkpoints the log itself, which slows writers down to what the disk can take. */
const MAX_LOG_PAGES = 8 * CHECKPOINT_PAGES
const RECLAIM_PAGES = 2000
const MAX_COMPOSED = 200

export class SqliteDriver implements Driver {
  readonly dialect = 'sqlite'
  private readonly connection: Sqlite.Database
  private readonly checkpointer: WalCheckpointer
  private readonly files: SqliteFiles | undefined
  private readonly prepared = new Map<string, Sqlite.Statement>()
  private readonly composed = new Map<string, Sqlite.Statement>()

  constructor(
    private readonly settings: SqliteSettings,
    log: Logger,
  ) {
    this.connection = connect(settings.file, {timeout: OPEN_TIMEOUT_MS})
    if (this.connection.pragma('journal_mode', {simple: true}) !== 'wal') {
      // Ignored unless it comes before the switch to WAL.
      this.connection.pragma('auto_vacuum = INCREMENTAL')
      this.connection.pragma('journal_mode = WAL')
    }
    // With `FULL`, SQLite would sync on the event loop, so `transact` does that instead.
    this.connection.pragma('synchronous = NORMAL')
    this.connection.pragma(`wal_autocheckpoint = ${MAX_LOG_PAGES}`)
    this.connection.pragma(`journal_size_limit = ${2 * CHECKPOINT_PAGES * 4096}`)
    this.connection.pragma('cache_size = -4000')
    // The first read makes the log.
    this.connection.pragma('schema_version')
    this.files = this.connection.memory ? undefined : new SqliteFiles(settings.file)
    // Waiting for a lock inside SQLite would block the event loop.
    this.connection.pragma('busy_timeout = 0')
    this.checkpointer = new WalCheckpointer(this.connection, settings, log)
  }

  read<T>(query: Query<T>): T {
    let step = query.next()
    while (!step.done) step = query.next(this.execute(step.value))
    return step.value
  }

  transact(queries: readonly Query<unknown>[], last: Query<void>): MaybePromise<unknown[]> {
    const {files} = this
    const results = this.commit(queries, last)
    files?.assertInPlace()
    return files && this.settings.synchronous === 'FULL' ? files.syncLog().then(() => results) : results
  }

  classify(error: unknown): Failure {
    const code = codeOf(error) ?? ''
    if (code.startsWith('SQLITE_BUSY')) return 'busy'
    // A quota, or a limit on the size of files, shows as a failed write.
    if (code === 'SQLITE_FULL' || code === 'SQLITE_IOERR_WRITE') return 'full'
    const isSystemError = error instanceof Error && 'syscall' in error
    return isSystemError || code === FILE_GONE || /^SQLITE_(IOERR|CANTOPEN|READONLY)/.test(code) ? 'away' : 'rejected'
  }

  reclaimSpace(): boolean {
    try {
      const free = this.connection.pragma('freelist_count', {simple: true}) as number
      // A round that finds nothing to free means that pruning has come to rest, and no write may follow for long.
      if (free === 0) this.checkpointer.shrinkFiles()
      else this.connection.exec(`PRAGMA incremental_vacuum(${RECLAIM_PAGES})`)
      this.checkpointer.noteReclaimed(Math.min(free, RECLAIM_PAGES))
      return free > RECLAIM_PAGES
    } catch (error) {
      if (this.classify(error) !== 'busy') throw error
      return false
    }
  }

  async close(): Promise<void> {
    await this.checkpointer.stop()
    this.connection.close()
    this.files?.close()
  }

  private commit(queries: readonly Query<unknown>[], last: Query<void>): unknown[] {
    this.checkpointer.look()
    this.begin()
    try {
      const results = queries.map((query) => this.read(query))
      this.read(last)
      this.prepare('COMMIT').run()
      return results
    } finally {
      if (this.connection.inTransaction) this.prepare('ROLLBACK').run()
    }
  }

  /** Beside other writers this fails all the time, and a stack trace would cost more than the attempt. */
  private begin(): void {
    const {stackTraceLimit} = Error
    Error.stackTraceLimit = 0
    try {
      this.prepare('BEGIN IMMEDIATE').run()
    } finally {
      Error.stackTraceLimit = stackTraceLimit
    }
  }

  private execute({gives, sql, parameters, isComposed}: Statement): unknown {
    if (isComposed && this.composed.size > MAX_COMPOSED) this.composed.clear()
    const statement = this.prepare(sql, isComposed ? this.composed : this.prepared)
    const values = parameters.some(Array.isArray)
      ? parameters.map((value) => (Array.isArray(value) ? JSON.stringify(value) : value))
      : parameters
    if (gives === 'rows') return statement.all(...values)
    const {changes, lastInsertRowid} = statement.run(...values)
    if (gives === 'count') return changes
    return changes ? lastInsertRowid : undefined
  }

  private prepare(sql: string, kept = this.prepared): Sqlite.Statement {
    let statement = kept.get(sql)
    if (!statement) {
      const own = sql
        .replaceAll('IN (...?)', 'IN (SELECT value FROM json_each(?))')
        .replace(' FOR UPDATE', '')
        // An error rolls the whole transaction back, so SQLite need not copy pages to be able to undo one statement.
        .replace(/^(INSERT|UPDATE) /, '$1 OR FAIL ')
      statement = this.connection.prepare(withTablePrefix(own, this.settings.tablePrefix))
      kept.set(sql, statement)
    }
    return statement
  }
}
