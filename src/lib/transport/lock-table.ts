import {deferred} from '../support/async.js'

/** Who holds each lock and who waits for it, first come first served. */
export class LockTable {
  /** The first claim of each set is the holder. */
  private readonly claims = new Map<string, Set<() => void>>()

  isHeld(name: string): boolean {
    return this.claims.has(name)
  }

  /** Calls `grant` when the lock is the caller's. Gives the function that frees it, or gives up the wait. */
  claim(name: string, grant: () => void): () => void {
    const line = this.claims.get(name) ?? new Set()
    this.claims.set(name, line.add(grant))
    if (line.size === 1) grant()
    return () => {
      const [holder] = line
      if (!line.delete(grant)) return
      const [next] = line
      if (!next) this.claims.delete(name)
      else if (holder === grant) next()
    }
  }
}

/** Runs `work` once the claim is granted, and withdraws the claim whatever happens. */
export async function whileClaimed<T>(
  claim: (grant: () => void) => () => void,
  work: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  signal?.throwIfAborted()
  const granted = deferred()
  const giveUp = (): void => granted.reject(signal?.reason)
  const withdraw = claim(() => granted.resolve())
  signal?.addEventListener('abort', giveUp)
  try {
    await granted.promise
    return await work()
  } finally {
    signal?.removeEventListener('abort', giveUp)
    withdraw()
  }
}
