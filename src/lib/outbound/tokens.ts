// Getting OAuth2 tokens from a service's token endpoint.
import {NodeOperationError} from '../engine/errors.js'
import type {Clock} from '../support/clock.js'
import {digestOf} from '../support/digest.js'
import {messageOf} from '../support/errors.js'
import {isJsonObject, type JsonObject, parseJson} from '../support/json.js'
import type {Resource} from '../support/resources.js'
import {type Call, type CallHost, sendCall} from './call.js'
import {parseUrl, readText} from './client.js'
import {NodeApiError, statusError} from './errors.js'
import {basicAuthorization} from './headers.js'

const TIMEOUT_MS = 30_000
/** How long an execution, or a trigger, takes a refusal for the answer to asking again. */
const REFUSAL_STANDS_MS = 60_000
/** Beside a client's own token, the digest of the client that it was granted to. */
const GRANTED_TO = 'grantedTo'

/** Who asks for tokens. */
export interface Asker {
  readonly host: Omit<CallHost, 'signal'> & {readonly clock: Clock}
  readonly executionId: string
  readonly credentialName: string
}

interface Failure {
  readonly error: NodeApiError
  readonly at: number
  /** The service said no, as RFC 6749 has it do, rather than being busy or away. */
  readonly isFinal: boolean
}

const FAILURES: Resource<Map<string, Failure>> = {open: () => new Map(), close: (failures) => failures.clear()}

/** Expressions can make one credential stand for many clients, and none of them gets a token that is another's. */
export function tokensOf(fields: JsonObject): JsonObject {
  const tokens = isJsonObject(fields.oauthTokenData) ? fields.oauthTokenData : {}
  return tokens[GRANTED_TO] && tokens[GRANTED_TO] !== clientOf(fields) ? {} : tokens
}

function clientOf(fields: JsonObject): string | undefined {
  const {grantType, accessTokenUrl, clientId, clientSecret} = fields
  return grantType === 'clientCredentials'
    ? digestOf(accessTokenUrl, clientId, clientSecret, grantOf(fields))
    : undefined
}

/**
 * Gives what asks the service for new tokens, to be called under the credential's lock. Those who queue for that lock
 * share a failure rather than repeat it, and so do the rest of the execution's items if the service refused.
 */
export function tokenRequest(asker: Asker): (fields: JsonObject) => Promise<JsonObject> {
  const {clock, resources} = asker.host
  const queuedAt = clock.monotonic()
  const known = resources.use(FAILURES)
  return async (fields) => {
    const call = tokenCall(fields, grantOf(fields) ?? notConnected(asker))
    const key = digestOf(asker.executionId, call)
    for (const [each, {at}] of known) if (clock.monotonic() - at > REFUSAL_STANDS_MS) known.delete(each)
    const earlier = known.get(key)
    if (earlier && (earlier.isFinal || earlier.at >= queuedAt)) throw notRenewed(earlier.error, call, asker)
    try {
      // A service that keeps the refresh token may say so with a null or an empty one.
      const granted = Object.entries(await ask(call, asker.host)).filter(([, value]) => value !== null && value !== '')
      return {...tokensOf(fields), ...Object.fromEntries(granted), [GRANTED_TO]: clientOf(fields)}
    } catch (error) {
      if (!(error instanceof NodeApiError)) throw error
      known.set(key, {error, at: clock.monotonic(), isFinal: /^(200|40[013])$/.test(`${error.httpCode}`)})
      throw notRenewed(error, call, asker)
    }
  }
}

/** Trades the code with which a person's sign-in has ended for the first tokens. */
export async function exchangeCode(
  fields: JsonObject,
  {code, redirectUrl, verifier}: {code: string; redirectUrl: string; verifier: string | null},
  host: Omit<CallHost, 'signal'>,
): Promise<JsonObject> {
  const grant = {
    grant_type: 'authorization_code',
    code,
    redirect_uri: redirectUrl,
    code_verifier: verifier ?? undefined,
  }
  const call = tokenCall(fields, grant)
  return ask(call, host).catch((cause) => {
    const told = cause instanceof NodeApiError && cause.description ? `: ${cause.description}` : '.'
    throw new Error(`${call.url.origin}${call.url.pathname} gave no token. ${messageOf(cause)}${told}`, {cause})
  })
}

async function ask(call: Call, {settings, resources, files}: Omit<CallHost, 'signal'>): Promise<JsonObject> {
  // Stopping the execution must not lose a token that the service has already replaced.
  const response = await sendCall(call, {settings, resources, files, signal: new AbortController().signal})
  const text = await readText(response)
  const answer = parseJson(text) ?? Object.fromEntries(new URLSearchParams(text))
  const fields = isJsonObject(answer) ? answer : {}
  if (response.status < 300 && fields.access_token) return fields
  const {message, description, httpCode} = statusError(response.status, text)
  const reason = typeof fields.error === 'string' ? ` (${fields.error.slice(0, 100)})` : ''
  if (response.status >= 300) throw new NodeApiError(message + reason, {httpCode, description})
  // Such an answer is not quoted whole, as it may hold a token under another name.
  const told = fields.error ? description : undefined
  throw new NodeApiError(`${message} with no access token${reason}`, {httpCode, description: told})
}

function notRenewed(error: NodeApiError, {url}: Call, {credentialName}: Asker): NodeApiError {
  const message = `The credential "${credentialName}" got no new token from ${url.origin}${url.pathname}. ${messageOf(error)}`
  return new NodeApiError(message, {httpCode: error.httpCode, description: error.description})
}

function notConnected({credentialName}: Asker): never {
  throw new NodeOperationError(`The credential "${credentialName}" has no valid token and no refresh token`, {
    description: 'Sign in with "baton credentials:connect".',
  })
}

function tokenCall(fields: JsonObject, grant: JsonObject): Call {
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
      value: {...grant, ...(inHeader ? {} : {client_id: clientId, client_secret: clientSecret || undefined})},
    },
    tls: fields.ignoreSSLIssues ? {rejectUnauthorized: false} : undefined,
    timeoutMs: TIMEOUT_MS,
    maxRedirects: 0,
  }
}

function grantOf(fields: JsonObject): JsonObject | undefined {
  if (fields.grantType === 'clientCredentials') {
    const more = fields.sendAdditionalBodyProperties && parseJson(`${fields.additionalBodyProperties}`)
    return {grant_type: 'client_credentials', scope: fields.scope || undefined, ...(isJsonObject(more) ? more : {})}
  }
  const {refresh_token} = tokensOf(fields)
  return refresh_token ? {refresh_token, grant_type: 'refresh_token'} : undefined
}
