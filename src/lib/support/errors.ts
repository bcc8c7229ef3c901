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
