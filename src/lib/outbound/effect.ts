import type {Effect} from '../engine/host.js'

const REPEATABLE_METHODS = ['GET', 'HEAD', 'OPTIONS']

/** Its label leaves out the query and the user, which may hold secrets. */
export function requestEffect(method: string, url: URL | undefined): Effect {
  const label = url ? `${method} ${url.origin}${url.pathname}` : method
  return {label, isRepeatable: REPEATABLE_METHODS.includes(method)}
}
