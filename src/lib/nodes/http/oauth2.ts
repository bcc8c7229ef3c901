import {type Call, sendCall} from '../../outbound/call.js'
import type {HttpResponse} from '../../outbound/client.js'
import {tokenRequest, tokensOf} from '../../outbound/tokens.js'
import type {JsonObject} from '../../support/json.js'
import {credentialNameOf} from '../../workflow/definition.js'
import type {NodeCredential} from './credential.js'

/** Uses the stored token, and gets a new one when there is none or the service says that it has expired. */
export async function sendWithOAuth2(call: Call, credential: NodeCredential): Promise<HttpResponse> {
  const attempt = (fields: JsonObject): Promise<HttpResponse> =>
    sendCall(call, credential.host, () => ({headers: {authorization: `Bearer ${tokensOf(fields).access_token}`}}))
  const fields = tokensOf(credential.fields).access_token
    ? credential.fields
    : await renew(credential.fields, credential)
  const response = await attempt(fields)
  if (response.status !== (fields.tokenExpiredStatusCode ?? 401)) return response
  response.body.destroy()
  return attempt(await renew(fields, credential))
}

/** A refresh token may work only once, so of all who find the same token expired, one renews it and the rest use that. */
function renew(expired: JsonObject, {node, type, host, itemIndex}: NodeCredential): Promise<JsonObject> {
  const {settings, files, execution} = host
  const request = tokenRequest({
    settings,
    files,
    executionId: execution.id,
    credentialName: credentialNameOf(node, type),
  })
  const change = async (fields: JsonObject): Promise<JsonObject> => {
    const token = tokensOf(fields).access_token
    return token && token !== tokensOf(expired).access_token
      ? fields
      : {...fields, oauthTokenData: await request(fields)}
  }
  return host.credentials.update(node, type, change, {itemIndex})
}
