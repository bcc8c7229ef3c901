import type {Effect} from '../engine/host.js'

const REPEATABLE_METHODS = ['GET', 'HEAD', 'OPTIONS']

/** Its label names only the origin. The rest of a URL may hold a secret that no mask knows, as a chat's webhook does. */
export function requestEffect(method: string, url: URL | undefined): Effect {
  const label = url ? `${method} ${url.origin}/${url.pathname === '/' ? '' : '…'}` : method
  return {label, isRepeatable: REPEATABLE_METHODS.includes(method)}
}
