import type {IncomingHttpHeaders} from 'node:http'
import type {HttpSettings} from '../../config/http.js'

const LOOPBACK_HOSTS = ['localhost', '127.0.0.1', '[::1]']

/**
 * Whether a browser sent a request for a page that is not this instance's. The Host header is no guide: a page whose
 * name was rebound to this address has that name in both. Browsers name the origin on all but a GET or HEAD.
 */
export function isFromOtherSite(headers: IncomingHttpHeaders, {publicUrl, port}: HttpSettings): boolean {
  const {origin, 'sec-fetch-site': site} = headers
  if (origin === undefined) return site === 'cross-site' || site === 'same-site'
  const own = [publicUrl, ...LOOPBACK_HOSTS.map((host) => `http://${host}:${port}`)]
  return !own.some((url) => new URL(url).origin === origin)
}
