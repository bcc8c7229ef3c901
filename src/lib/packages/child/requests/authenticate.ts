import {oAuth1Signer} from '../../../nodes/http/authentication.js'
import {fromOptions} from '../../../nodes/http/helper-options.js'
import {withQuery} from '../../../nodes/http/payloads.js'
import {isJsonObject, type JsonObject} from '../../../support/json.js'
import type {Loose, RequestOptions} from '../classes.js'
import type {Credential} from '../credentials.js'
import type {NodeCall} from '../node-call.js'
import {type Attempt, refusedWith} from './attempt.js'
import {type OAuth2Options, withOAuth2} from './oauth2.js'
import {AxiosError, send} from './send.js'

export interface CredentialOptions {
  readonly oauth2?: OAuth2Options
  readonly credentialsDecrypted?: {readonly data?: JsonObject}
  /** n8n's newer helper repeats a request on 401 even with nothing to renew, and its older one renews a session on any refusal. */
  readonly retry?: 'on 401' | 'any session'
  /** The statuses that mean that a session has expired. */
  readonly preAuthenticationRetryStatusCode?: number | readonly number[]
}

/** Makes `attempt` with the request as this credential changes it, and once more if the credential had to be renewed. */
export async function withCredential<T>(
  call: NodeCall,
  credential: Credential,
  request: RequestOptions,
  attempt: Attempt<T>,
  options: CredentialOptions = {},
): Promise<T> {
  if (credential.lineage.includes('oAuth1Api')) return attempt(await signedWithOAuth1(await credential.read(), request))
  if (credential.lineage.includes('oAuth2Api')) return withOAuth2(call, credential, request, attempt, options.oauth2)

  const signed = async (fields: JsonObject): Promise<T> => attempt(await applyRules(call, credential, fields, request))
  const stored = options.credentialsDecrypted?.data ?? (await credential.read())
  const {retry, preAuthenticationRetryStatusCode: expiredStatus = 401} = options
  const session = credential.properties.find(({typeOptions}) => typeOptions?.expirable)?.name
  const signIn = credential.definition?.preAuthentication
  if (!session || !signIn) {
    return signed(stored).catch((error) =>
      retry === 'on 401' && refusedWith(error, expiredStatus) ? signed(stored) : Promise.reject(error),
    )
  }

  const helpers = {httpRequest: (given: RequestOptions) => send(call, 'current', given)}
  // Of all who find the same session expired, one signs in and the rest use what it got.
  const renew = (expired: JsonObject): Promise<JsonObject> =>
    credential.update(async (now) =>
      now[session] && now[session] !== expired[session] ? undefined : signIn.call({helpers}, now),
    )
  const fields = stored[session] ? stored : await renew(stored)
  try {
    return await signed(fields)
  } catch (error) {
    const mayHaveExpired = retry === 'any session' && error instanceof AxiosError && error.response
    if (!mayHaveExpired && !refusedWith(error, expiredStatus)) throw error
    return signed(await renew(fields))
  }
}

/** A type's `authenticate`: a function, or values to put into the request. */
async function applyRules(
  call: NodeCall,
  {definition}: Credential,
  fields: JsonObject,
  request: RequestOptions,
): Promise<RequestOptions> {
  const signed: RequestOptions = {...request}
  for (const part of ['headers', 'qs', 'body']) {
    const value = signed[part]
    if (isJsonObject(value) && Object.getPrototypeOf(value) === Object.prototype) signed[part] = {...value}
  }
  const rules = definition?.authenticate
  if (typeof rules === 'function') return rules.call(definition, fields, signed)
  for (const [part, value] of Object.entries(
    call.expressions.ofRule<Loose>(rules?.properties ?? {}, {$credentials: fields}),
  )) {
    const before = signed[part]
    signed[part] = isJsonObject(value)
      ? Object.assign(typeof before === 'object' && before ? before : {}, value)
      : value
  }
  return signed
}

export async function signedWithOAuth1(fields: JsonObject, request: RequestOptions): Promise<RequestOptions> {
  const {url, uri, baseURL, method, qs, form} = request
  const {call} = fromOptions({url: url ?? uri, baseURL, method, qs})
  const sign = await oAuth1Signer(fields)
  const authorization = sign(
    call.method,
    withQuery(call.url, call.query, 'indices'),
    isJsonObject(form) ? form : undefined,
  )
  return {...request, headers: {...request.headers, Authorization: authorization}}
}
