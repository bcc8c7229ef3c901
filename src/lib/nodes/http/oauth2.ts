import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import {parseJson} from '../shared/convert.js'
import type {Authenticated} from './authentication.js'
import {type Call, type CallHost, place} from './call.js'
import {basicAuthorization, type HttpResponse, parseUrl, readText} from './client.js'
import {statusError} from './errors.js'

const TOKEN_TIMEOUT_MS = 30_000

export const tokensOf = ({oauthTokenData}: JsonObject): JsonObject =>
  isJsonObject(oauthTokenData) ? oauthTokenData : {}

/** Uses the stored token, and gets a new one when there is none or the service says that it has expired. */
export async function placeWithOAuth2(call: Call, credential: Authenticated): Promise<HttpResponse> {
  const attempt = (fields: JsonObject): Promise<HttpResponse> =>
    place(call, credential.host, () => ({headers: {authorization: `Bearer ${tokensOf(fields).access_token}`}}))
  const fields = tokensOf(credential.fields).access_token
    ? credential.fields
    : await renew(credential.fields, credential)
  const response = await attempt(fields)
  if (response.status !== (fields.tokenExpiredStatusCode ?? 401)) return response
  response.body.destroy()
  return attempt(await renew(fields, credential))
}

/** A refresh token may work only once, so of all who find the same token expired, one renews it and the rest use that. */
function renew(expired: JsonObject, {node, type, host}: Authenticated): Promise<JsonObject> {
  return host.credentials.update(node, type, async (stored) => {
    if (tokensOf(stored).access_token !== tokensOf(expired).access_token) return stored
    return {...stored, oauthTokenData: await requestTokens(stored, host)}
  })
}

/** Asks the service for new tokens. Those that it does not replace are kept. */
export async function requestTokens(stored: JsonObject, host: Omit<CallHost, 'signal'>): Promise<JsonObject> {
  // Stopping the execution must not lose a token that the service has already replaced.
  const response = await place(tokenCall(stored), {
    settings: host.settings,
    files: host.files,
    signal: new AbortController().signal,
  })
  const text = await readText(response)
  const granted = parseJson(text) ?? Object.fromEntries(new URLSearchParams(text))
  if (response.status >= 300 || !isJsonObject(granted) || !granted.access_token)
    throw statusError(response.status, text)
  return {...tokensOf(stored), ...granted}
}

function tokenCall(fields: JsonObject): Call {
  const {clientId, clientSecret, authentication = 'header'} = fields
  const inHeader = authentication === 'header' && clientSecret
  return {
    method: 'POST',
    url: parseUrl(`${fields.accessTokenUrl}`),
    headers: {
      accept: 'application/json, application/x-www-form-urlencoded',
      ...(inHeader ? {authorization: basicAuthorization(clientId, clientSecret)} : {}),
    },
    query: {},
    body: {
      kind: 'form',
      value: {...grantOf(fields), ...(inHeader ? {} : {client_id: clientId, client_secret: clientSecret || undefined})},
    },
    tls: fields.ignoreSSLIssues ? {rejectUnauthorized: false} : undefined,
    timeoutMs: TOKEN_TIMEOUT_MS,
    maxRedirects: 0,
  }
}

function grantOf(fields: JsonObject): JsonObject {
  if (fields.grantType === 'clientCredentials') {
    const more = fields.sendAdditionalBodyProperties && parseJson(`${fields.additionalBodyProperties}`)
    return {grant_type: 'client_credentials', scope: fields.scope || undefined, ...(isJsonObject(more) ? more : {})}
  }
  const {refresh_token} = tokensOf(fields)
  if (refresh_token) return {grant_type: 'refresh_token', refresh_token}
  throw new NodeOperationError('The OAuth2 credential has no valid token and no refresh token', {
    description: 'Store them as its oauthTokenData.',
  })
}
