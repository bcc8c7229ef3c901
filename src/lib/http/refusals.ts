import type {IncomingHttpHeaders} from 'node:http'
import {BatonError, type Refusal} from '../support/errors.js'

/** A request that is refused with this very status. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly hint?: string,
  ) {
    super(message)
  }
}

export class TooLarge extends HttpError {
  constructor(
    readonly limit: number,
    /** Set where `limit` is for several files together. */
    readonly fileLimit?: number,
  ) {
    super(413, `The request is larger than the limit of ${limit} bytes`)
  }
}

/** Browsers name HTML first. Some scripts accept it further down their list, and Java's client puts it first. */
export function wantsPage({accept, 'user-agent': agent}: IncomingHttpHeaders): boolean {
  return Boolean(accept?.startsWith('text/html')) && !/\bJava\//.test(agent ?? '')
}

const STATUSES: Record<Refusal, number> = {
  usage: 400,
  invalid: 400,
  notFound: 404,
  conflict: 409,
  unavailable: 503,
  failed: 500,
}

/** Sent with every 503. */
export const RETRY_AFTER = {'retry-after': '5'}

/** The status for an error that is meant for the caller. Any other is a fault, and its details stay in the log. */
export function statusOf(error: unknown): number | undefined {
  if (error instanceof HttpError) return error.status
  return error instanceof BatonError ? STATUSES[error.refusal] : undefined
}

const REFUSALS: Readonly<Record<number, Refusal>> = {
  400: 'invalid',
  404: 'notFound',
  409: 'conflict',
  503: 'unavailable',
}

/** What a client of the API makes of a status. */
export function refusalOf(status: number): Refusal {
  return REFUSALS[status] ?? 'failed'
}
