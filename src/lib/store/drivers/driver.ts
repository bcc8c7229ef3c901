import type {MaybePromise} from '../../support/async.js'
import type {Query} from '../sql.js'

/**
 * - `busy`: another transaction is in the way; nothing was written, and trying again soon will do.
 * - `full`: there is no room for this transaction; nothing was written, and a smaller one may fit.
 * - `away`: the database cannot be reached; whether the transaction was committed is unknown.
 * - `rejected`: something is wrong with a statement.
 */
export type Failure = 'busy' | 'full' | 'away' | 'rejected'

export interface Driver {
  readonly dialect: 'sqlite' | 'postgres'
  read<T>(query: Query<T>): MaybePromise<T>
  /**
   * Runs all the queries, and then `last`, in one durable transaction. Their statements may interleave, but each query's
   * stay in order.
   */
  transact(queries: readonly Query<unknown>[], last: Query<void>): MaybePromise<unknown[]>
  classify(error: unknown): Failure
  /** Gives some of the space of deleted rows back to the file system, and says whether there is more. */
  reclaimSpace(): boolean
  close(): MaybePromise<void>
}

export function withTablePrefix(sql: string, prefix: string): string {
  return prefix ? sql.replace(/\bbaton_/g, `${prefix}baton_`) : sql
}
