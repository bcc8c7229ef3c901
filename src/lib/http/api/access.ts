import {timingSafeEqual} from 'node:crypto'
import type {IncomingHttpHeaders} from 'node:http'
import {type ApiKeys, OWNER} from '../../runtime/credentials/api-keys.js'
import {digestOf} from '../../support/digest.js'
import type {EventStream} from '../event-stream.js'
import {HttpError} from '../refusals.js'
import type {ApiRequest, KeyHolder, Route} from './route.js'

// Who calls the API, and what they may do.

export type Access = NonNullable<Route['access']>

const RECHECK_MS = 1000

const FORBIDDEN: Readonly<Record<Exclude<Access, 'read'>, string>> = {
  change: 'change anything',
  secret: 'read keys or the fields of credentials',
}

export function accessOf({method, access}: Pick<Route, 'method' | 'access'>): Access {
  return access ?? (method === 'GET' ? 'read' : 'change')
}

export function forbidden({name}: KeyHolder, what: string): HttpError {
  return new HttpError(403, `The key "${name}" is read-only, so it cannot ${what}`)
}

/** Gives what finds a request's caller, or refuses it. The instance's own key works while the database is away. */
export function keyCheck(
  ownKey: string,
  named: ApiKeys,
): (headers: IncomingHttpHeaders, access: Access) => Promise<KeyHolder> {
  const expected = Buffer.from(digestOf(ownKey))
  return async ({'x-n8n-api-key': given}, access) => {
    if (typeof given !== 'string') throw new HttpError(401, "'X-N8N-API-KEY' header required")
    if (timingSafeEqual(Buffer.from(digestOf(given)), expected)) return {name: OWNER, isReadOnly: false}
    const key = await named.identify(given)
    if (!key) throw new HttpError(401, 'unauthorized')
    const caller = {name: key.name, isReadOnly: key.isReadOnly === 1}
    if (caller.isReadOnly && access !== 'read') throw forbidden(caller, FORBIDDEN[access])
    return caller
  }
}

/** A stream may stay open for days after its one request was let in. */
export function endWhenRevoked(
  stream: EventStream,
  {caller, headers}: Pick<ApiRequest<unknown, unknown, unknown>, 'caller' | 'headers'>,
  named: ApiKeys,
): void {
  if (caller.name === OWNER || stream.signal.aborted) return
  const recheck = async (): Promise<void> => {
    if (!(await named.identify(`${headers['x-n8n-api-key']}`))) stream.end()
  }
  // The stream itself breaks off if the database stays away.
  const timer = setInterval(() => recheck().catch(() => {}), RECHECK_MS)
  stream.signal.addEventListener('abort', () => clearInterval(timer))
}
