import {createHash, randomBytes} from 'node:crypto'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import {type Additions, type Call, sendCall} from '../../outbound/call.js'
import type {HttpRequest, HttpResponse} from '../../outbound/client.js'
import {asHeaders} from '../../outbound/fields.js'
import {basicAuthorization} from '../../outbound/headers.js'
import {oAuth1Signer} from '../../outbound/oauth1.js'
import {isJsonObject, type JsonObject, parseJson} from '../../support/json.js'
import type {Packages} from '../packages.js'
import type {NodeCredential} from './credential.js'
import {sendWithOAuth2} from './oauth2.js'

/** A service may offer several schemes in one header. */
const DIGEST_CHALLENGE = /(?:^|,)\s*digest ((?:\s*[\w-]+=(?:"[^"]*"|[^\s,]*)\s*,?)+)/i

type Scheme = (call: Call, credential: NodeCredential) => Promise<HttpResponse>

const adding =
  (additions: (fields: JsonObject) => Additions): Scheme =>
  (call, {host, fields}) =>
    sendCall(call, host, () => additions(fields))

/** n8n's generic credential types. */
const SCHEMES: Readonly<Record<string, Scheme>> = {
  httpBasicAuth: adding(({user, password}) => ({headers: {authorization: basicAuthorization(user, password)}})),
  httpBearerAuth: adding(({token = ''}) => ({headers: {authorization: `Bearer ${token}`}})),
  httpHeaderAuth: adding(({name, value}) => ({headers: asHeaders({[`${name}`]: value}, false)})),
  httpQueryAuth: adding(({name, value}) => ({query: {[`${name}`]: value ?? ''}})),
  httpCustomAuth: adding(customAdditions),
  httpDigestAuth: sendWithDigest,
  oAuth1Api: sendWithOAuth1,
  oAuth2Api: sendWithOAuth2,
}

export function isGenericCredential(type: string): boolean {
  return Object.hasOwn(SCHEMES, type)
}

/** Reads the node's credential of this type, and gives what sends the call with it. */
export async function withCredential(
  call: Call,
  {type, itemIndex}: Pick<NodeCredential, 'type' | 'itemIndex'>,
  context: NodeContext<unknown>,
  packages: Packages | undefined,
): Promise<() => Promise<HttpResponse>> {
  const {node, host} = context
  const scheme = isGenericCredential(type) ? SCHEMES[type] : undefined
  const fields = await host.credentials.get(node, type, {itemIndex})
  assertAllowed(call.url, fields)
  if (scheme) return () => scheme(call, {node, host, type, itemIndex, fields})
  const hosted = await packages?.credential(type)
  if (!hosted) throw new NodeOperationError(`HTTP Request cannot authenticate with a ${type} credential`)
  return () => hosted.send(call, context, itemIndex)
}

function assertAllowed({hostname}: URL, {allowedHttpRequestDomains: rule = 'all', allowedDomains}: JsonObject): void {
  const domains = `${allowedDomains ?? ''}`
    .toLowerCase()
    .split(',')
    .map((domain) => domain.trim())
  const isListed = domains.some((domain) =>
    domain.startsWith('*.') ? hostname.endsWith(domain.slice(1)) : hostname === domain,
  )
  if (rule === 'all' || (rule === 'domains' && isListed)) return
  throw new NodeOperationError(`The credential may not be sent to ${hostname}`, {parameter: 'url'})
}

function customAdditions({json}: JsonObject): Additions {
  const custom = parseJson(`${json || '{}'}`)
  if (!isJsonObject(custom)) throw new NodeOperationError('The custom credential is not a JSON object')
  const headers = isJsonObject(custom.headers) ? asHeaders(custom.headers, false) : undefined
  return {headers, query: custom.qs ?? undefined, body: custom.body} as Additions
}

async function sendWithDigest(call: Call, {host, fields}: NodeCredential): Promise<HttpResponse> {
  const refusal = await sendCall(call, host)
  const challenge = DIGEST_CHALLENGE.exec(`${refusal.headers['www-authenticate']}`)?.[1]
  if (refusal.status !== 401 || !challenge) return refusal
  refusal.body.destroy()
  return sendCall(call, host, (request) => ({headers: {authorization: answerChallenge(challenge, request, fields)}}))
}

/** RFC 7616, for the quality of protection `auth` or none. */
function answerChallenge(challenge: string, {method, url}: HttpRequest, {user, password}: JsonObject): string {
  const pairs = [...challenge.matchAll(/(\w+)=(?:"([^"]*)"|([^\s,]+))/g)]
  const {
    realm,
    nonce,
    opaque,
    qop,
    algorithm = 'MD5',
  } = Object.fromEntries(pairs.map(([, name, quoted, bare]) => [name, quoted ?? bare]))
  const hash = (...parts: unknown[]): string =>
    createHash(/^SHA-256/i.test(algorithm) ? 'sha256' : 'md5')
      .update(parts.join(':'))
      .digest('hex')
  const [uri, cnonce, count] = [url.pathname + url.search, randomBytes(8).toString('hex'), '00000001']
  const identity = /-sess$/i.test(algorithm)
    ? hash(hash(user, realm, password), nonce, cnonce)
    : hash(user, realm, password)
  const response = hash(identity, nonce, ...(qop ? [count, cnonce, 'auth'] : []), hash(method, uri))
  const quoted = Object.entries({username: user, realm, nonce, uri, response, opaque, cnonce: qop && cnonce})
  const parts = quoted.flatMap(([name, value]) => (value === undefined ? [] : `${name}=${JSON.stringify(value)}`))
  return `Digest ${[...parts, `algorithm=${algorithm}`, ...(qop ? ['qop=auth', `nc=${count}`] : [])].join(', ')}`
}

async function sendWithOAuth1(call: Call, {host, fields}: NodeCredential): Promise<HttpResponse> {
  const sign = await oAuth1Signer(fields)
  return sendCall(call, host, (request) => ({headers: {authorization: sign(request)}}))
}
