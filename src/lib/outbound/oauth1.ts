import {createHmac} from 'node:crypto'
import {NodeOperationError} from '../engine/errors.js'
import {isJsonObject, type JsonObject} from '../support/json.js'
import type {HttpRequest} from './client.js'
import {headerOf} from './headers.js'
import {FORM_TYPE} from './payloads.js'

/** Gives what makes a request's `Authorization` header. */
export async function oAuth1Signer(fields: JsonObject): Promise<(request: HttpRequest) => string> {
  const {default: OAuth} = await import('oauth-1.0a')
  const {oauthTokenData: tokens, consumerKey, consumerSecret, signatureMethod = 'HMAC-SHA1'} = fields
  if (!isJsonObject(tokens)) throw new NodeOperationError('The OAuth1 credential has no oauthTokenData')
  const algorithm = `${signatureMethod}`.replace('HMAC-', '').toLowerCase()
  const oauth = new OAuth({
    consumer: {key: `${consumerKey}`, secret: `${consumerSecret}`},
    signature_method: `${signatureMethod}`,
    hash_function: (text, key) => createHmac(algorithm, key).update(text).digest('base64'),
  })
  const token = {key: `${tokens.oauth_token}`, secret: `${tokens.oauth_token_secret}`}
  return (request) => {
    // The library misreads a query, so it is given the parameters already decoded.
    const {method, url} = request
    const signed = oauth.authorize({method, url: url.origin + url.pathname, data: parametersOf(request)}, token)
    return oauth.toHeader(signed).Authorization
  }
}

/** What RFC 5849 has a signature cover: the query and a form, as the service will read them. */
function parametersOf({url, headers, payload}: HttpRequest): Record<string, string[]> {
  const type = headerOf(headers, 'content-type') ?? payload?.type
  const form = type?.toLowerCase().startsWith(FORM_TYPE) ? payload?.text : undefined
  const parameters: Record<string, string[]> = Object.create(null)
  for (const [name, value] of [...url.searchParams, ...new URLSearchParams(form)]) {
    parameters[name] ??= []
    parameters[name].push(value)
  }
  return parameters
}
