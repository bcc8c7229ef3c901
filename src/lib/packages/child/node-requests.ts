import {AsyncResource} from 'node:async_hooks'
import http, {type ClientRequest, type IncomingMessage, type ServerResponse} from 'node:http'
import https, {type RequestOptions} from 'node:https'
import {syncBuiltinESMExports} from 'node:module'
import type {Socket} from 'node:net'
import {type Duplex, duplexPair} from 'node:stream'
import {pipeline} from 'node:stream/promises'
import {urlToHttpOptions} from 'node:url'
import {activity} from './activity.js'

type Callback = (response: IncomingMessage) => void
type Arguments = (string | URL | RequestOptions | Callback | undefined)[]

/** These belong to one connection, and not to the message. */
const HOP_HEADERS = ['connection', 'keep-alive', 'transfer-encoding', 'content-length', 'expect', 'host']
const SOCKET_METHODS = ['setTimeout', 'setNoDelay', 'setKeepAlive', 'ref', 'unref']

/** Some vendors' libraries use Node's own HTTP modules. Within an AI node's call, their requests go to its `fetch`. */
export function rerouteNodeRequests(): void {
  for (const [module, protocol] of [
    [http, 'http:'],
    [https, 'https:'],
  ] as const) {
    const own = module.request as (...given: Arguments) => ClientRequest
    const request = (...given: Arguments): ClientRequest => {
      const fetch = activity.getStore()?.fetch
      const options = fetch && optionsIn(given)
      if (!options || needsOwnConnection(options)) return own(...given)
      const createConnection = (): Socket => connectionTo(fetch, protocol).setTimeout(options.timeout ?? 0)
      const plain = {...options, agent: undefined, protocol: 'http:', defaultPort: module === https ? 443 : 80}
      return new http.ClientRequest(
        {...plain, createConnection},
        given.find((each) => typeof each === 'function'),
      )
    }
    Object.assign(module, {request, get: (...given: Arguments) => request(...given).end()})
  }
  syncBuiltinESMExports()
}

function optionsIn(given: Arguments): RequestOptions {
  const parts = given.map((each) =>
    typeof each === 'string' || each instanceof URL ? urlToHttpOptions(new URL(each)) : each,
  )
  return Object.assign({}, ...parts.filter((each) => typeof each === 'object'))
}

/** A tunnel, a WebSocket, or certificates of the library's own. */
function needsOwnConnection(options: RequestOptions): boolean {
  const {options: ofAgent} = (options.agent || {}) as {options?: RequestOptions}
  const {method, headers = {}, socketPath, ca, cert, pfx, rejectUnauthorized} = {...ofAgent, ...options}
  const isUpgrade = Object.keys(headers).some((name) => name.toLowerCase() === 'upgrade')
  return Boolean(method === 'CONNECT' || isUpgrade || socketPath || ca || cert || pfx || rejectUnauthorized === false)
}

/** A connection that exists only in memory, at whose other end a server passes the request on. */
function connectionTo(send: typeof fetch, protocol: string): Socket {
  const [near, far] = duplexPair()
  for (const end of [near, far]) for (const name of SOCKET_METHODS) Object.assign(end, {[name]: () => end})
  timeOutWhenIdle(near)
  const closed = new AbortController()
  near.once('close', () => {
    closed.abort()
    far.destroy()
  })
  const passOn = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const {method = 'GET', url = '/', headers} = request
    const answer = await send(URL.canParse(url) ? url : `${protocol}//${headers.host}${url}`, {
      method,
      headers: endToEnd(Object.entries(headers).map(([name, value]) => [name, `${value}`])),
      body: method === 'GET' || method === 'HEAD' ? undefined : request,
      redirect: 'manual',
      signal: closed.signal,
    })
    response.writeHead(answer.status, endToEnd([...answer.headers]).flat())
    await pipeline(answer.body ?? [], response)
  }
  const listener = (request: IncomingMessage, response: ServerResponse): void =>
    void passOn(request, response).catch((error) => near.destroy(response.headersSent ? undefined : error))
  http.createServer(AsyncResource.bind(listener)).emit('connection', far)
  return near as Socket
}

/** A library's timeout may be that of its socket. */
function timeOutWhenIdle(end: Duplex): void {
  let timer: NodeJS.Timeout | undefined
  const push = end.push.bind(end)
  end.once('close', () => clearTimeout(timer))
  Object.assign(end, {
    push(piece: unknown) {
      timer?.refresh()
      return push(piece)
    },
    setTimeout(ms: number, onTimeout?: () => void) {
      clearTimeout(timer)
      timer = ms > 0 ? setTimeout(() => end.emit('timeout'), ms).unref() : undefined
      return onTimeout ? end.once('timeout', onTimeout) : end
    },
  })
}

function endToEnd(headers: string[][]): string[][] {
  return headers.filter(([name = '']) => !HOP_HEADERS.includes(name))
}
