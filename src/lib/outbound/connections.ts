import {lookup} from 'node:dns'
import {BlockList, isIP, type LookupFunction} from 'node:net'
import {unescape as percentDecode} from 'node:querystring'
import {Agent, type buildConnector, type Dispatcher, EnvHttpProxyAgent, Pool} from 'undici'
import type {NodeSettings} from '../config/nodes.js'
import {dialer, type Tls} from './dial.js'
import {skippingInterimAnswers} from './interim-answers.js'

export interface Route {
  readonly proxy?: string
  readonly tls?: Tls
  /** For connecting and for the answer to begin, and then between its parts. */
  readonly timeoutMs: number
}

const MAX_POOLS = 100

/** What N8N_SSRF_PROTECTION_ENABLED keeps requests from: loopback, private, link-local and other special ranges. */
const INTERNAL = new BlockList()
for (const range of [
  '0.0.0.0/8',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '198.18.0.0/15',
  '224.0.0.0/3',
  '::/127',
  'fc00::/7',
  'fe80::/10',
  'ff00::/8',
]) {
  const [address = '', bits] = range.split('/')
  INTERNAL.addSubnet(address, Number(bits), familyOf(address))
}

function familyOf(address: string): 'ipv4' | 'ipv6' {
  return isIP(address) === 6 ? 'ipv6' : 'ipv4'
}

function blocked(host: string): Error {
  return new Error(`${host} is an internal address, and N8N_SSRF_PROTECTION_ENABLED forbids those`)
}

/** The address that is checked is the one that is connected to, so a name cannot change its answer in between. */
export const lookUpExternal: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, {...options, all: true}, (error, found) => {
    const first = found?.[0]
    if (error || !first) callback(error, '')
    else if (found.some(({address}) => INTERNAL.check(address, familyOf(address)))) callback(blocked(hostname), '')
    else if (options.all) callback(null, found)
    else callback(null, first.address, first.family)
  })
}

export function assertExternal(url: URL): void {
  const host = url.hostname.replace(/^\[|]$/g, '')
  if (isIP(host) && INTERNAL.check(host, familyOf(host))) throw blocked(host)
}

export function basicAuthorization(user: unknown = '', password: unknown = ''): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`
}

/** The login within an address, as a header's value. Either half may be empty, as when the user is an API key. */
export function loginOf({username, password}: URL): string | undefined {
  return username || password ? basicAuthorization(percentDecode(username), percentDecode(password)) : undefined
}

const pools = new WeakMap<NodeSettings, Map<string, Dispatcher>>()

/** Connections are kept alive, and shared by all requests with the same proxy, certificates and timeout. */
export function dispatcherFor(url: URL, {proxy: own, tls, timeoutMs}: Route, settings: NodeSettings): Dispatcher {
  const {httpProxy, httpsProxy} = settings.proxy
  const address = own || (url.protocol === 'https:' && httpsProxy) || httpProxy
  const proxy = address ? parseProxy(address) : undefined
  if (settings.ssrfProtection) for (const target of own && proxy ? [url, proxy] : [url]) assertExternal(target)
  const known = pools.get(settings) ?? new Map<string, Dispatcher>()
  pools.set(settings, known)
  const key = JSON.stringify([own, proxy, tls, timeoutMs])
  let dispatcher = known.get(key)
  if (!dispatcher) {
    // A forgotten pool closes its connections as they fall idle.
    if (known.size >= MAX_POOLS) known.clear()
    dispatcher = createDispatcher(proxy, {proxy: own, tls, timeoutMs}, settings)
    known.set(key, dispatcher)
  }
  return dispatcher
}

/** As in curl, a proxy with no scheme is an HTTP one. */
function parseProxy(address: string): URL {
  const whole = address.includes('://') ? address.trim() : `http://${address.trim()}`
  const url = URL.canParse(whole) ? new URL(whole) : undefined
  if (url && /^(https?|socks5?):$/.test(url.protocol)) return url
  // The address is not quoted, as it may hold a password.
  throw new Error("the proxy's address is not of the form [http|https|socks5://][user:password@]host:port")
}

function createDispatcher(
  proxy: URL | undefined,
  {proxy: own, tls, timeoutMs: timeout}: Route,
  settings: NodeSettings,
): Dispatcher {
  const guarded = settings.ssrfProtection ? lookUpExternal : (lookup as LookupFunction)
  const connect = dialer(guarded, timeout, tls)
  if (!proxy) return new Agent({connect, factory: poolOf})
  // The operator's proxy may well be an internal address.
  const toProxy = dialer(own ? guarded : (lookup as LookupFunction), timeout)
  // undici looks up a SOCKS proxy's name by itself, past the guard.
  if (own && settings.ssrfProtection && proxy.protocol.startsWith('socks') && !isIP(proxy.hostname)) {
    throw new Error("under N8N_SSRF_PROTECTION_ENABLED, a node's SOCKS proxy must be given by its IPv4 address")
  }
  const {href} = proxy
  return new EnvHttpProxyAgent({
    httpProxy: href,
    httpsProxy: href,
    noProxy: own ? '' : settings.proxy.noProxy,
    token: loginOf(proxy),
    connect,
    requestTls: {...tls, timeout},
    // Plain requests go to a proxy as they are, since many refuse to tunnel to any port but 443.
    proxyTunnel: false,
    factory: (origin, options) => poolOf(origin, origin === href ? {connect: toProxy} : options),
    clientFactory: (origin) => new Pool(origin, {connect: toProxy}),
  })
}

function poolOf(origin: string | URL, options: object): Dispatcher {
  const {connect} = options as {connect: buildConnector.connector}
  return new Pool(origin, {connect: skippingInterimAnswers(connect)})
}
