import {createHash, timingSafeEqual} from 'node:crypto'
import type {IncomingHttpHeaders} from 'node:http'
import {BlockList, isIP} from 'node:net'
import type {CallerResponse} from '../../engine/host.js'
import type {CallContext} from '../../engine/trigger.js'
import type {JsonObject} from '../../support/json.js'
import {MASK} from '../../support/masking.js'
import type {WorkflowNode} from '../../workflow/definition.js'

/** The credential that each kind of authentication needs. */
export const CREDENTIAL_TYPES = {
  basicAuth: 'httpBasicAuth',
  headerAuth: 'httpHeaderAuth',
  bearerAuth: 'httpBearerAuth',
  jwtAuth: 'jwtAuth',
} as const

export type Authentication = keyof typeof CREDENTIAL_TYPES | 'none'

export interface AccessRules {
  readonly authentication: Authentication
  /** Addresses and CIDR ranges, separated by commas. */
  readonly ipWhitelist?: string
  readonly ignoreBots?: boolean
}

export type Access =
  | {readonly refusal: CallerResponse}
  | {
      readonly refusal?: undefined
      readonly claims?: JsonObject
      /** To be kept in place of the call's, which hold the credential's secret. */
      readonly headers?: IncomingHttpHeaders
    }

const WRONG = 'Authorization data is wrong!'

function refuse(status: number, body: string): Access {
  return {refusal: {status, headers: {'www-authenticate': 'Basic realm="Webhook"'}, body}}
}

export function isOpenToAll({authentication, ipWhitelist, ignoreBots}: AccessRules): boolean {
  return authentication === 'none' && !ipWhitelist && !ignoreBots
}

/** Decides whether a call may reach its node. */
export async function checkAccess({call, node, credentials}: CallContext, rules: AccessRules): Promise<Access> {
  const {authentication, ipWhitelist, ignoreBots} = rules
  if (ipWhitelist && !isListed(call.ip, ipWhitelist)) {
    return {refusal: {status: 403, headers: {}, body: 'IP is not allowed to access the webhook!'}}
  }
  if (ignoreBots && (await import('isbot')).isbot(call.headers['user-agent'])) return refuse(403, WRONG)
  if (authentication === 'none') return {}
  const secret = await credentials.get(node, CREDENTIAL_TYPES[authentication])
  const [, scheme = '', token] = /^(\S+) +(.+)$/.exec(call.headers.authorization ?? '') ?? []
  const bearer = scheme.toLowerCase() === 'bearer' ? token : undefined
  const admit = (header: string): Access => ({headers: {...call.headers, [header]: MASK}})
  switch (authentication) {
    case 'basicAuth':
      if (scheme.toLowerCase() !== 'basic' || !token) return refuse(401, 'Authorization is required!')
      return secret.password && matches(Buffer.from(token, 'base64').toString(), `${secret.user}:${secret.password}`)
        ? admit('authorization')
        : refuse(401, 'Authentication data is wrong!')
    case 'headerAuth': {
      const header = `${secret.name}`.toLowerCase()
      return matches(call.headers[header], secret.value) ? admit(header) : refuse(403, WRONG)
    }
    case 'bearerAuth':
      return matches(bearer, secret.token) ? admit('authorization') : refuse(403, WRONG)
    case 'jwtAuth': {
      if (!bearer) return refuse(401, 'No token provided')
      const verdict = await (await import('./jwt.js')).verifyToken(bearer, secret)
      return typeof verdict === 'string' ? refuse(403, verdict) : {claims: verdict}
    }
  }
}

/** For a node's `needs`. */
export function accessNeeds(authentication: unknown): {credentialTypes: string[]} {
  return {
    credentialTypes: Object.entries(CREDENTIAL_TYPES).flatMap(([kind, type]) => (kind === authentication ? type : [])),
  }
}

/** For a node's `issues`: a way of authenticating that has no credential to go by. */
export function missingCredential(node: WorkflowNode, authentication: unknown): string[] {
  const [type] = accessNeeds(authentication).credentialTypes
  return type && !node.credentials?.[type] ? [`it names no ${type} credential`] : []
}

/** In constant time. A credential whose secret is empty lets nobody in. */
function matches(given: unknown, secret: unknown): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest()
  return typeof given === 'string' && Boolean(secret) && timingSafeEqual(digest(given), digest(`${secret}`))
}

function isListed(ip: string, entries: string): boolean {
  const family = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4')
  const list = new BlockList()
  for (const entry of entries.split(',')) {
    const [, address = '', bits] = /^([^/]*)(?:\/(\d+))?$/.exec(entry.trim()) ?? []
    const width = family(address) === 'ipv6' ? 128 : 32
    // An entry that is no address matches nobody.
    if (isIP(address) && Number(bits ?? width) <= width) list.addSubnet(address, Number(bits ?? width), family(address))
  }
  return isIP(ip) > 0 && list.check(ip, family(ip))
}
