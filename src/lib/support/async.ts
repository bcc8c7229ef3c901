import {once} from 'node:events'

/** Node fires a longer timer at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1

/** Lets a hot path skip the microtask when it has nothing to wait for. */
export type MaybePromise<T> = T | Promise<T>

export interface Deferred<T> {
  readonly promise: Promise<T>
  resolve(value: T): void
  reject(reason: unknown): void
}

export function deferred<T = void>(): Deferred<T> {
  let resolve!: (value: T) => void
  let reject!: (reason: unknown) => void
  const promise = new Promise<T>((fulfil, fail) => {
    resolve = fulfil
    reject = fail
  })
  return {promise, resolve, reject}
}

/** What `work` gives, or `undefined` if that takes longer than `ms`. The work itself goes on. */
export async function within<T>(ms: number, work: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined
  const overdue = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms)
  })
  try {
    return await Promise.race([work, overdue])
  } finally {
    clearTimeout(timer)
  }
}

/** Like `then`, but at once when the value is no promise. */
export function andThen<T, U>(value: MaybePromise<T>, next: (value: T) => MaybePromise<U>): MaybePromise<U> {
  return value instanceof Promise ? value.then(next) : next(value)
}

/** Waits for `work`, but no longer than until `signal` aborts. The work itself goes on. */
export function untilAborted(signal: AbortSignal, work: Promise<unknown> | undefined): Promise<unknown> {
  return Promise.race([work, signal.aborted ? undefined : once(signal, 'abort')])
}
