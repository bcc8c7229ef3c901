import {requestOf} from '../../../outbound/call.js'
import {oAuth1Signer} from '../../../outbound/oauth1.js'
import {digestOf} from '../../../support/digest.js'
import {isJsonObject, type JsonObject} from '../../../support/json.js'
import type {Loose, RequestOptions} from '../classes.js'
import type {Credential} from '../credentials.js'
import type {NodeCall} from '../node-call.js'
import {type Attempt, refusedWith} from './attempt.js'
import {type OAuth2Options, withOAuth2} from './oauth2.js'
import {AxiosError, type Generation, helperRequestOf, sendLogin} from './send.js'

/** Stored beside a session, to say whose it is. */
const SIGNED_IN_AS = 'signedInAs'

export interface CredentialOptions {
  readonly oauth2?: OAuth2Options
  readonly credentialsDecrypted?: {readonly data?: JsonObject}
  /** n8n's newer helper repeats a request on 401 even with nothing to renew, and its older one renews a session on any refusal. */
  readonly generation?: Generation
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
  const {generation, preAuthenticationRetryStatusCode: expiredStatus = 401} = options
  if (credential.lineage.includes('oAuth1Api'))
    return attempt(await signedWithOAuth1(call, credential, request, generation))
  if (credential.lineage.includes('oAuth2Api')) return withOAuth2(call, credential, request, attempt, options.oauth2)

  const signed = async (fields: JsonObject): Promise<T> => attempt(await applyRules(call, credential, fields, request))
  const stored = options.credentialsDecrypted?.data ?? (await credential.read())
  const session = credential.properties.find(({typeOptions}) => typeOptions?.expirable)?.name
  const signIn = credential.definition?.preAuthentication
  if (!session || !signIn) {
    return signed(stored).catch((error) =>
      generation === 'current' && refusedWith(error, expiredStatus) ? signed(stored) : Promise.reject(error),
    )
  }

  const helpers = {httpRequest: (given: RequestOptions) => sendLogin(call, given)}
  const sessionOf = (fields: JsonObject): unknown =>
    fields[SIGNED_IN_AS] && fields[SIGNED_IN_AS] !== loginDigest(credential, fields) ? undefined : fields[session]
  // Of all who find the same session expired, one signs in and the rest use what it got.
  const renew = (expired: JsonObject): Promise<JsonObject> =>
    credential.update(async (now) => {
      if (sessionOf(now) && now[session] !== expired[session]) return undefined
      const gained = await signIn.call({helpers}, sessionOf(now) ? now : {...now, [session]: ''})
      return gained && {...gained, [SIGNED_IN_AS]: loginDigest(credential, {...now, ...gained})}
    })
  const fields = sessionOf(stored) ? stored : await renew(stored)
  try {
    return await signed(fields)
  } catch (error) {
    const mayHaveExpired = generation === 'legacy' && error instanceof AxiosError && error.response
    if (!mayHaveExpired && !refusedWith(error, expiredStatus)) throw error
    return signed(await renew(fields))
  }
}

/** Expressions can make one credential stand for many logins, and none of them gets a session that is another's. */
function loginDigest({properties}: Credential, fields: JsonObject): string {
  return digestOf(...properties.filter(({type}) => type !== 'hidden').map(({name}) => fields[name]))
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

export async function signedWithOAuth1(
  call: NodeCall,
  credential: Credential,
  request: RequestOptions,
  generation: Generation = 'legacy',
): Promise<RequestOptions> {
  const sign = await oAuth1Signer(await credential.read())
  const asSent = requestOf((await helperRequestOf(call, generation, request)).call, call.files)
  return {...request, headers: {...request.headers, Authorization: sign(asSent)}}
}
