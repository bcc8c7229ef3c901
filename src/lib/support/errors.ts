/** Why a request was refused. It decides the HTTP status and the exit code. */
export type Refusal = 'usage' | 'invalid' | 'notFound' | 'conflict' | 'unavailable' | 'failed'

/** A refusal whose one-line message is meant for the user. Any other exception is a bug in baton. */
export class BatonError extends Error {
  override readonly name: string = 'BatonError'

  constructor(
    readonly refusal: Refusal,
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options)
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** The `code` that Node and most drivers put on their errors. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined
}

/** 2 for wrong usage or settings, and 1 for work that failed. */
export function exitCodeOf(error: unknown): 1 | 2 {
  return error instanceof BatonError && error.refusal === 'usage' ? 2 : 1
}

export function isUnavailable(error: unknown): boolean {
  return error instanceof BatonError && error.refusal === 'unavailable'
}

/** A record that was asked for by its id, or the refusal that names it. */
export function found<T>(record: T | undefined, what: string, id: string): T {
  if (record === undefined) throw new BatonError('notFound', `no-${what}`, `There is no ${what} ${id}.`)
  return record
}
