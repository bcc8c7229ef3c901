import {setTimeout as sleep} from 'node:timers/promises'
import type {Locks} from '../locks.js'
import {MemoryLocks} from '../memory/locks.js'
import type {Connection} from './connection.js'
import {Lease} from './lease.js'

const RETRY_MS = 25

/** A lock is a lease, so a holder that is frozen or cut off from Redis for `ttlMs` loses it as a dead one does. */
export class RedisLocks implements Locks {
  /** Callers in one process line up here, so that only the first of them polls Redis. */
  private readonly local = new MemoryLocks()

  constructor(
    private readonly connection: Connection,
    private readonly ttlMs: number,
  ) {}

  withLock<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.local.withLock(name, () => this.withLease(name, work, signal), signal)
  }

  async close(): Promise<void> {}

  private async withLease<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const lease = new Lease(this.connection, `lock:${name}`, this.ttlMs)
    while (!(await lease.hold())) {
      await sleep(RETRY_MS)
      signal?.throwIfAborted()
    }
    const renewal = setInterval(() => this.connection.attempt(lease.hold()), this.ttlMs / 3).unref()
    try {
      return await work()
    } finally {
      clearInterval(renewal)
      await lease.release()
    }
  }
}
