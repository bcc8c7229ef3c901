import type {JsonObject} from '../support/json.js'
import {type Asker, tokenRequest} from './tokens.js'

/** An OAuth2 credential, wherever it is stored. */
export interface OAuth2Credential extends Asker {
  /** The service wants the client's id and secret in the body, whatever the credential says. */
  readonly sendsClientInBody?: boolean
  tokenOf(fields: JsonObject): unknown
  /** Calls `change` under the credential's lock, saves the fields that it gives, if any, and then gives them all. */
  update(change: (fields: JsonObject) => Promise<JsonObject | undefined>): Promise<JsonObject>
}

/** What an attempt gives when the service says that its token has expired. */
export const EXPIRED = Symbol('expired')

/**
 * Makes `attempt` with the stored token, or with a new one if there is none. If that has expired, it is renewed and
 * `lastAttempt` has the last word.
 */
export async function withToken<T>(
  credential: OAuth2Credential,
  stored: JsonObject,
  attempt: (fields: JsonObject) => Promise<T | typeof EXPIRED>,
  lastAttempt: (fields: JsonObject) => Promise<T>,
): Promise<T> {
  const fields = credential.tokenOf(stored) ? stored : await renewToken(credential, stored)
  const result = await attempt(fields)
  return result === EXPIRED ? lastAttempt(await renewToken(credential, fields)) : result
}

/** A refresh token may work only once, so of all who find the same token expired, one renews it and the rest use that. */
export function renewToken(credential: OAuth2Credential, expired: JsonObject): Promise<JsonObject> {
  const request = tokenRequest(credential)
  return credential.update(async (fields) => {
    const token = credential.tokenOf(fields)
    if (token && token !== credential.tokenOf(expired)) return undefined
    return {oauthTokenData: await request(credential.sendsClientInBody ? {...fields, authentication: 'body'} : fields)}
  })
}
