import get from 'lodash-es/get.js'
import {EXPIRED, type OAuth2Credential, withToken} from '../../../outbound/oauth2.js'
import {tokensOf} from '../../../outbound/tokens.js'
import {systemClock} from '../../../support/clock.js'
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
  const send = (fields: JsonObject): Promise<T> => attempt(signed(request, fields, options))
  const unlessExpired = async (fields: JsonObject): Promise<T | typeof EXPIRED> => {
    const expired = options.skipTokenRefresh
      ? []
      : (options.tokenExpiredStatusCode ?? fields.tokenExpiredStatusCode ?? 401)
    try {
      const result = await send(fields)
      // A node that tolerates every status gets the refusal as its answer.
      const isTolerated = request.simple === false && request.resolveWithFullResponse
      return isTolerated && [expired].flat().includes((result as {statusCode: number}).statusCode) ? EXPIRED : result
    } catch (error) {
      if (refusedWith(error, expired)) return EXPIRED
      throw error
    }
  }
  return withToken(asOAuth2(call, credential, options), await credential.read(), unlessExpired, send)
}

export function asOAuth2(call: NodeCall, credential: Credential, options: OAuth2Options): OAuth2Credential {
  const {node, executionId} = call.facts
  return {
    host: {settings: call.loader.settings, resources: call.resources, files: call.files, clock: systemClock},
    executionId,
    credentialName: credentialNameOf(node, credential.type),
    sendsClientInBody: options.includeCredentialsOnRefreshOnBody,
    tokenOf: (fields) => tokenOf(fields, options),
    update: (change) => credential.update(change),
  }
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
