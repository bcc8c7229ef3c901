import {type Call, sendCall} from '../../outbound/call.js'
import type {HttpResponse} from '../../outbound/client.js'
import {EXPIRED, type OAuth2Credential, withToken} from '../../outbound/oauth2.js'
import {tokensOf} from '../../outbound/tokens.js'
import type {JsonObject} from '../../support/json.js'
import {credentialNameOf} from '../../workflow/definition.js'
import type {NodeCredential} from './credential.js'

export function sendWithOAuth2(call: Call, credential: NodeCredential): Promise<HttpResponse> {
  const send = (fields: JsonObject): Promise<HttpResponse> =>
    sendCall(call, credential.host, () => ({headers: {authorization: `Bearer ${tokenOf(fields)}`}}))
  const attempt = async (fields: JsonObject): Promise<HttpResponse | typeof EXPIRED> => {
    const response = await send(fields)
    if (response.status !== (fields.tokenExpiredStatusCode ?? 401)) return response
    response.body.destroy()
    return EXPIRED
  }
  return withToken(asOAuth2(credential), credential.fields, attempt, send)
}

function tokenOf(fields: JsonObject): unknown {
  return tokensOf(fields).access_token
}

function asOAuth2({node, type, host, itemIndex}: NodeCredential): OAuth2Credential {
  return {
    host,
    executionId: host.execution.id,
    credentialName: credentialNameOf(node, type),
    tokenOf,
    update(change) {
      const merge = async (fields: JsonObject): Promise<JsonObject> => {
        const changes = await change(fields)
        return changes ? {...fields, ...changes} : fields
      }
      return host.credentials.update(node, type, merge, {itemIndex})
    },
  }
}
