import {isDeepStrictEqual} from 'node:util'
import type {NodeContext} from '../../engine/node-type.js'
import {type Additions, type Call, sendCall} from '../../outbound/call.js'
import {type HttpResponse, parseUrl} from '../../outbound/client.js'
import {basicAuthorization} from '../../outbound/headers.js'
import {asText, type Body, type Fields, FORM_TYPE, withQuery} from '../../outbound/payloads.js'
import {isJsonObject} from '../../support/json.js'
import type {PlainRequest} from '../protocol.js'
import {HostedCall} from './hosted-call.js'
import type {Hosting} from './hosting.js'

/**
 * Sends a call of the HTTP Request node with a package's credential type. The host only works out what the credential
 * adds; the request leaves from this process, so its files and its answer never cross to the host.
 */
export async function sendWithHostedCredential(
  call: Call,
  wanted: {readonly credentialType: string; readonly itemIndex: number},
  {node, scope, host}: NodeContext<unknown>,
  hosting: Hosting,
): Promise<HttpResponse> {
  const environment = {scope: {...scope, inputs: []}, credentials: host.credentials, files: host.files, staticData: {}}
  const hostedCall = new HostedCall({...node, parameters: {}}, environment, hosting)
  const request = plainRequestOf(call)
  let response: HttpResponse | undefined
  const attempt = async (signed: PlainRequest): Promise<number> => {
    response?.body.destroy()
    const tls = signed.skipSslCertificateValidation ? {...call.tls, rejectUnauthorized: false} : call.tls
    // A type that signs the query moves it into the address.
    const moved = signed.url === request.url ? {} : {url: parseUrl(signed.url), query: {}}
    const additions = additionsIn(signed, request)
    response = await sendCall({...call, ...moved, tls}, host, () => additions)
    return response.status
  }
  const facts = {...hostedCall.factsFor(node.type, []), ...wanted, request}
  await hosting.hosts.call('authenticate', facts, {...hostedCall.services, attempt}, host.signal)
  return response as HttpResponse
}

function plainRequestOf({method, url, headers, query, arrayFormat, body}: Call): PlainRequest {
  // OAuth1 signs a form's fields, so it has to be told of one.
  const isForm = body?.kind === 'form' || (body?.kind === 'text' && body.type === FORM_TYPE)
  const typed = isForm ? {'content-type': FORM_TYPE, ...headers} : headers
  return {method, url: withQuery(url, query, arrayFormat).href, headers: typed, qs: {}, body: contentOf(body)}
}

function contentOf(body: Body | undefined): unknown {
  if (body?.kind === 'json' || body?.kind === 'form') return JSON.parse(JSON.stringify(body.value))
  return body?.kind === 'text' ? body.text : undefined
}

function additionsIn({headers, qs, body, auth}: PlainRequest, before: PlainRequest): Additions {
  const added = Object.entries(changed(headers, before.headers)).map(([name, value]) => [name, asText(value)])
  if (auth) added.push(['authorization', basicAuthorization(auth.username, auth.password)])
  const fields = changed(body, before.body)
  return {headers: Object.fromEntries(added), query: qs, body: Object.keys(fields).length > 0 ? fields : undefined}
}

function changed(after: unknown, before: unknown): Fields {
  const earlier = isJsonObject(before) ? before : {}
  const entries = Object.entries(isJsonObject(after) ? after : {})
  return Object.fromEntries(entries.filter(([name, value]) => !isDeepStrictEqual(value, earlier[name])))
}
