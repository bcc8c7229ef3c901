import {setImmediate, setTimeout as sleep} from 'node:timers/promises'
import {BatonError, messageOf} from '../support/errors.js'
import type {Logger} from '../support/log.js'
import type {Driver} from './drivers/driver.js'
import type {Query} from './sql.js'
import {type OpenTallies, TallySheet} from './tally-sheet.js'

const MAX_BATCH = 500
const BUSY_RETRY_MS = 1
const BUSY_LIMIT_MS = 30_000
const AWAY_RETRY_MS = 250
const FULL_RETRY_MS = 1000
const RECLAIM_PAUSE_MS = 100

/** A write that ends executions notes them on its transaction's sheet. */
type MakeWrite<T> = (sheet: TallySheet) => Query<T>

interface Write {
  readonly make: MakeWrite<unknown>
  readonly manner: 'shared' | 'patient' | 'alone'
  resolve(result: unknown): void
  reject(error: unknown): void
}

/**
 * Runs queries, and lets concurrent writes share a transaction (group commit). A write is given as a function because
 * it may be tried more than once, so it must have no effect but its statements. It resolves after the commit.
 */
export class Database {
  private readonly pending: Write[] = []
  /** Patient writes that did not fit on the disk, and have not been committed since. */
  private readonly withoutRoom = new Set<Write>()
  private readonly openTallies: OpenTallies = new Map()
  private flushing: Promise<void> | undefined
  private closing: Promise<void> | undefined
  private isAway = false

  constructor(
    private readonly driver: Driver,
    private readonly log: Logger,
  ) {}

  get dialect(): Driver['dialect'] {
    return this.driver.dialect
  }

  /** False from a write that found the database away or full until one succeeds. */
  get isWritable(): boolean {
    return !this.isAway
  }

  async read<T>(make: () => Query<T>): Promise<T> {
    for (const startedAt = performance.now(); ; await sleep(BUSY_RETRY_MS)) {
      try {
        return await this.driver.read(make())
      } catch (error) {
        const failure = this.driver.classify(error)
        if (failure === 'rejected') throw error
        if (failure !== 'busy' || performance.now() - startedAt > BUSY_LIMIT_MS) throw unavailable(error)
      }
    }
  }

  /** Refused as `unavailable` while the database is away, and never repeated once its outcome is unknown. */
  write<T>(make: MakeWrite<T>): Promise<T> {
    return this.submit(make, 'shared')
  }

  /**
   * Waits out an outage, so it must be harmless to repeat after a commit that nobody heard of. While it waits for room
   * on the disk, later writes pass it.
   */
  writePatiently<T>(make: MakeWrite<T>): Promise<T> {
    return this.submit(make, 'patient')
  }

  /** Like `write`, in a transaction of its own: for a query that relies on a lock to keep other queries out. */
  writeAlone<T>(make: () => Query<T>): Promise<T> {
    return this.submit(make, 'alone')
  }

  /** In steps, with room for other work between them. */
  async reclaimSpace(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && this.driver.reclaimSpace()) await sleep(RECLAIM_PAUSE_MS)
  }

  /** Commits what is pending, without waiting out an outage. Safe to call twice. */
  close(): Promise<void> {
    this.closing ??= Promise.resolve(this.flushing).then(() => this.driver.close())
    return this.closing
  }

  private submit<T>(make: MakeWrite<T>, manner: Write['manner']): Promise<T> {
    return new Promise<T>((resolve, reject) => this.enqueue({make, manner, resolve, reject}))
  }

  private enqueue(write: Write): void {
    if (this.closing) return void write.reject(unavailable(new Error('this process is shutting down')))
    this.pending.push(write)
    this.flushing ??= this.flush()
  }

  private async flush(): Promise<void> {
    while (this.pending.length) {
      // No timer: a batch is whatever one turn of the event loop brings.
      await setImmediate()
      await this.commit(this.takeBatch([]))
    }
    this.flushing = undefined
  }

  private takeBatch(batch: Write[]): Write[] {
    let count = 0
    for (const {manner} of this.pending) {
      const first = batch[0] ?? (count ? this.pending[0] : undefined)
      if (first && (manner === 'alone' || first.manner === 'alone' || batch.length + count >= MAX_BATCH)) break
      count++
    }
    return batch.concat(this.pending.splice(0, count))
  }

  private async commit(writes: Write[], mayGrow = true): Promise<void> {
    let batch = writes
    for (const startedAt = performance.now(); ; ) {
      try {
        const sheet = new TallySheet(this.openTallies)
        const queries = batch.map(({make}) => make(sheet))
        const results = await this.driver.transact(queries, sheet.save())
        sheet.noteCommitted()
        for (const [index, write] of batch.entries()) write.resolve(results[index])
        if (this.withoutRoom.size > 0) for (const write of batch) this.withoutRoom.delete(write)
        if (this.withoutRoom.size === 0) this.noteAway(undefined)
        return
      } catch (error) {
        const failure = this.driver.classify(error)
        if (failure === 'rejected' || failure === 'full') return this.isolate(batch, error)
        if (failure === 'away' || performance.now() - startedAt > BUSY_LIMIT_MS) return this.waitOut(batch, error)
        await sleep(BUSY_RETRY_MS)
        if (mayGrow) batch = this.takeBatch(batch)
      }
    }
  }

  /** A write that is bad, or too large for the room that is left, fails alone and not its batch. */
  private async isolate(batch: Write[], error: unknown): Promise<void> {
    if (batch.length === 1) return this.refuse(batch[0] as Write, error)
    const half = batch.length >> 1
    await this.commit(batch.slice(0, half), false)
    await this.commit(batch.slice(half), false)
  }

  private refuse(write: Write, error: unknown): void {
    this.withoutRoom.delete(write)
    if (this.driver.classify(error) !== 'full') return void write.reject(error)
    this.noteAway(error)
    if (write.manner !== 'patient') return void write.reject(unavailable(error))
    this.withoutRoom.add(write)
    setTimeout(() => this.enqueue(write), FULL_RETRY_MS)
  }

  private async waitOut(batch: Write[], error: unknown): Promise<void> {
    this.noteAway(error)
    const waiting = [...batch, ...this.pending.splice(0)]
    for (const write of waiting) {
      if (write.manner === 'patient' && !this.closing) this.pending.push(write)
      else write.reject(unavailable(error))
    }
    if (this.pending.length) await sleep(AWAY_RETRY_MS)
  }

  private noteAway(error: unknown): void {
    if (this.isAway === Boolean(error)) return
    this.isAway = Boolean(error)
    if (error) this.log.warn(`The database takes no writes (${messageOf(error)}); results wait to be saved.`)
    else this.log.info('The database takes writes again.')
  }
}

function unavailable(cause: unknown): BatonError {
  return new BatonError('unavailable', 'database-away', `The database is unavailable: ${messageOf(cause)}.`, {cause})
}
