import {createHash} from 'node:crypto'
import type {JsonObject} from '../support/json.js'

export interface ConsentRequest {
  readonly redirectUrl: string
  readonly state: string
  /** PKCE's, if that is used. */
  readonly verifier: string | null
}

/**
 * The page at which a person grants an OAuth2 client access, as RFC 6749 and RFC 7636 have it. The credential's own
 * query parameters may replace the usual ones, but not those that tie the answer to this request.
 */
export function consentUrl(fields: JsonObject, {redirectUrl, state, verifier}: ConsentRequest): URL {
  const url = new URL(`${fields.authUrl}`)
  const query = url.searchParams
  query.set('response_type', 'code')
  query.set('client_id', `${fields.clientId}`)
  if (fields.scope) query.set('scope', [fields.scope].flat().join(' ').trim())
  const own = new URLSearchParams(`${fields.authQueryParameters ?? ''}`.trim())
  for (const name of own.keys()) query.delete(name)
  for (const [name, value] of own) query.append(name, value)
  query.set('redirect_uri', redirectUrl)
  query.set('state', state)
  if (verifier) {
    query.set('code_challenge', createHash('sha256').update(verifier).digest('base64url'))
    query.set('code_challenge_method', 'S256')
  }
  return url
}
