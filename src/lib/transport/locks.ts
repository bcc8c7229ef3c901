/** Mutual exclusion across processes. A lock is freed when its holder dies. */
export interface Locks {
  /** Runs `work` while holding the lock. Aborting `signal` gives up the wait for it. */
  withLock<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T>
  /** Safe to call twice. */
  close(): Promise<void>
}
