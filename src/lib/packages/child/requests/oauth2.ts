import get from 'lodash-es/get.js'
import {tokenRequest, tokensOf} from '../../../outbound/tokens.js'
import type {JsonObject} from '../../../support/json.js'
import {credentialNameOf} from '../../../workflow/definition.js'
import type {RequestOptions} from '../classes.js'
import type {Credential} from '../credentials.js'
import type {NodeCall} from '../node-call.js'
import {type Attempt, refusedWith} from './attempt.js'

/** How a service departs from the standard. */
export interface OAuth2Options {
  /** Where in the token data the token is. */
  readonly property?: string
  readonly tokenType?: string
  readonly keepBearer?: boolean
  readonly keyToIncludeInAccessTokenHeader?: string
  readonly includeCredentialsOnRefreshOnBody?: boolean
  readonly tokenExpiredStatusCode?: number | readonly number[]
  readonly skipTokenRefresh?: boolean
}

export async function withOAuth2<T>(
  call: NodeCall,
  credential: Credential,
  request: RequestOptions,
  attempt: Attempt<T>,
  options: OAuth2Options = {},
): Promise<T> {
  const stored = await credential.read()
  const fields = tokenOf(stored, options) ? stored : await renew(call, credential, stored, options)
  const expired = options.skipTokenRefresh
    ? []
    : (options.tokenExpiredStatusCode ?? fields.tokenExpiredStatusCode ?? 401)
  try {
    const result = await attempt(signed(request, fields, options))
    // A node that tolerates every status gets the refusal as its answer.
    const isTolerated = request.simple === false && request.resolveWithFullResponse
    if (!isTolerated || ![expired].flat().includes((result as {statusCode: number}).statusCode)) return result
  } catch (error) {
    if (!refusedWith(error, expired)) throw error
  }
  return attempt(signed(request, await renew(call, credential, fields, options), options))
}

/** A refresh token may work only once, so of all who find the same token expired, one renews it and the rest use that. */
export function renew(
  call: NodeCall,
  credential: Credential,
  expired: JsonObject,
  options: OAuth2Options,
): Promise<JsonObject> {
  const {node, executionId} = call.facts
  const credentialName = credentialNameOf(node, credential.type)
  const request = tokenRequest({settings: call.loader.settings, files: call.files, executionId, credentialName})
  return credential.update(async (fields) => {
    const token = tokenOf(fields, options)
    if (token && token !== tokenOf(expired, options)) return undefined
    const client = options.includeCredentialsOnRefreshOnBody ? {...fields, authentication: 'body'} : fields
    return {oauthTokenData: await request(client)}
  })
}

function tokenOf(fields: JsonObject, {property}: OAuth2Options): unknown {
  const tokens = tokensOf(fields)
  return (property && get(tokens, property)) || tokens.access_token || tokens.accessToken
}

function signed(request: RequestOptions, fields: JsonObject, options: OAuth2Options): RequestOptions {
  const token = tokenOf(fields, options)
  const {
    tokenType = tokensOf(fields).token_type ?? 'bearer',
    keepBearer = true,
    keyToIncludeInAccessTokenHeader: header,
  } = options
  const isBearer = `${tokenType}`.toLowerCase() === 'bearer'
  return {
    ...request,
    ...(fields.ignoreSSLIssues ? {rejectUnauthorized: false, skipSslCertificateValidation: true} : {}),
    qs: isBearer ? request.qs : {...request.qs, access_token: token},
    headers: {
      ...request.headers,
      ...(isBearer ? {Authorization: keepBearer ? `Bearer ${token}` : token} : {}),
      ...(header ? {[header]: token} : {}),
    },
  }
}
