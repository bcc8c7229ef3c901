import {LockTable, whileClaimed} from '../lock-table.js'
import type {Locks} from '../locks.js'

export class MemoryLocks implements Locks {
  private readonly table = new LockTable()

  withLock<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return whileClaimed((grant) => this.table.claim(name, grant), work, signal)
  }

  async close(): Promise<void> {}
}
