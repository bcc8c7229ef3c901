import {lookup} from 'node:dns'
import {isIP, type LookupFunction} from 'node:net'
import {Agent, type buildConnector, type Dispatcher, EnvHttpProxyAgent, Pool} from 'undici'
import type {NodeSettings} from '../config/nodes.js'
import {type Adopt, ConnectionPools, type Loan} from '../support/connection-pools.js'
import type {Resource} from '../support/resources.js'
import {dialer, type Tls} from './dial.js'
import {loginOf} from './headers.js'
import {InterimAnswers} from './interim-answers.js'
import {assertExternal, lookUpExternal} from './internal-addresses.js'

export interface Route {
  readonly proxy?: string
  readonly tls?: Tls
  /** For connecting and for the answer to begin, and then between its parts. */
  readonly timeoutMs: number
}

export const CONNECTIONS: Resource<Connections> = {
  open: () => new Connections(),
  close: (connections) => connections.close(),
}

/** Connections are kept alive, and shared by all requests with the same proxy, certificates and timeout. */
class Connections {
  private readonly pools = new ConnectionPools<Dispatcher>((dispatcher) => dispatcher.destroy())
  private readonly interimAnswers = new InterimAnswers()

  borrow(url: URL, route: Route, settings: NodeSettings): Loan<Dispatcher> {
    const {proxy: own, tls, timeoutMs} = route
    const {httpProxy, httpsProxy, noProxy} = settings.proxy
    const address = own || (url.protocol === 'https:' && httpsProxy) || httpProxy
    const proxy = address ? parseProxy(address) : undefined
    if (settings.ssrfProtection) for (const target of own && proxy ? [url, proxy] : [url]) assertExternal(target)
    const key = JSON.stringify([own, proxy, tls, timeoutMs, noProxy, settings.ssrfProtection])
    return this.pools.borrow(key, (adopt) => this.createDispatcher(proxy, route, settings, adopt))
  }

  close(): Promise<void> {
    this.interimAnswers.close()
    return this.pools.close()
  }

  private createDispatcher(
    proxy: URL | undefined,
    {proxy: own, tls, timeoutMs: timeout}: Route,
    settings: NodeSettings,
    adopt: Adopt,
  ): Dispatcher {
    const guarded = settings.ssrfProtection ? lookUpExternal : (lookup as LookupFunction)
    const connect = dialer(guarded, timeout, adopt, tls)
    if (!proxy) return new Agent({connect, factory: this.poolOf})
    // The operator's proxy may well be an internal address.
    const toProxy = dialer(own ? guarded : (lookup as LookupFunction), timeout, adopt)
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
      factory: (origin, options) => this.poolOf(origin, origin === href ? {connect: toProxy} : options),
      clientFactory: (origin) => new Pool(origin, {connect: toProxy}),
    })
  }

  private readonly poolOf = (origin: string | URL, options: object): Dispatcher => {
    const {connect} = options as {connect: buildConnector.connector}
    return new Pool(origin, {connect: this.interimAnswers.skippedOn(connect)})
  }
}

/** As in curl, a proxy with no scheme is an HTTP one. */
function parseProxy(address: string): URL {
  const whole = address.includes('://') ? address.trim() : `http://${address.trim()}`
  const url = URL.canParse(whole) ? new URL(whole) : undefined
  if (url && /^(https?|socks5?):$/.test(url.protocol)) return url
  // The address is not quoted, as it may hold a password.
  throw new Error("the proxy's address is not of the form [http|https|socks5://][user:password@]host:port")
}
