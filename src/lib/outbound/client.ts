import type {Readable} from 'node:stream'
import once from 'lodash-es/once.js'
import {NodeOperationError} from '../engine/errors.js'
import type {ExecutionHost, TraceHeaders} from '../engine/host.js'
import {MAX_TIMER_MS} from '../support/async.js'
import {VERSION} from '../support/version.js'
import {decodeResponse} from './charsets/responses.js'
import {codingsOf, unpackResponse} from './compression.js'
import type {Route} from './connections.js'
import {connectionError, NodeApiError} from './errors.js'
import {Exchange, type Head} from './exchange.js'
import {type Headers, headerOf, loginOf, received, sendable, without, withoutSecretHeaders} from './headers.js'

/** The most that is read into memory as text or JSON. A file is streamed, and has no limit. */
const MAX_TEXT_BYTES = 256 * 2 ** 20
const REDIRECTS = new Set([300, 301, 302, 303, 307, 308])

export interface Payload {
  /** A function, so that a stream can be opened again after a redirect or a refreshed token. */
  open(): string | Buffer | Readable
  readonly type?: string
  readonly bytes?: number
  /** The content, if it is text. */
  readonly text?: string
}

export interface HttpRequest extends Route {
  readonly method: string
  readonly url: URL
  readonly headers: Headers
  readonly payload?: Payload
  /** With 0, a redirect is the response. */
  readonly maxRedirects: number
}

export interface HttpResponse extends Head {
  /** Decompressed. Read it or destroy it. */
  readonly body: Readable
  readonly url: URL
}

/** Imported with the first request, as a process that only checks or routes workflows has no use for undici. */
const loadConnections = once(() => import('./connections.js'))

/** Adds credentials to a request. */
type Signer = (request: HttpRequest) => HttpRequest

export type Outside = Pick<ExecutionHost, 'settings' | 'resources' | 'signal' | 'traceHeaders'>

export function parseUrl(text: string): URL {
  const url = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url
  throw new NodeOperationError(`Invalid URL: ${text.split('?')[0]}. URL must start with "http" or "https".`, {
    parameter: 'url',
  })
}

/**
 * baton's one HTTP client. It follows redirects itself, and signs only while they stay at the first origin, so no
 * credential reaches another, whether it travels in a header, the query or the body.
 */
export async function send(first: HttpRequest, outside: Outside, sign?: Signer): Promise<HttpResponse> {
  let request = first
  let isAtHome = true
  for (let redirects = 0; ; redirects++) {
    const response = await exchange(isAtHome && sign ? sign(request) : request, outside)
    const {location} = response.headers
    if (first.maxRedirects === 0 || !REDIRECTS.has(response.status) || typeof location !== 'string') return response
    response.body.destroy()
    if (redirects >= first.maxRedirects) {
      throw new NodeApiError('Maximum number of redirects exceeded', {httpCode: 'ERR_FR_TOO_MANY_REDIRECTS'})
    }
    request = redirected(
      request,
      response.status,
      parseUrl(URL.canParse(location, `${request.url}`) ? new URL(location, request.url).href : location),
    )
    isAtHome &&= request.url.origin === first.url.origin
    if (!isAtHome)
      request = {
        ...request,
        headers: withoutSecretHeaders(request.headers),
        tls: request.tls && {...request.tls, cert: undefined, key: undefined},
      }
  }
}

function redirected(request: HttpRequest, status: number, url: URL): HttpRequest {
  const becomesGet =
    status === 303 ? request.method !== 'HEAD' : (status === 301 || status === 302) && request.method === 'POST'
  if (!becomesGet) return {...request, url}
  return {...request, url, method: 'GET', payload: undefined, headers: without(request.headers, ['content-type'])}
}

async function exchange(
  request: HttpRequest,
  {settings, resources, signal, traceHeaders}: Outside,
): Promise<HttpResponse> {
  const {method, url, payload} = request
  const timeoutMs = Math.min(request.timeoutMs, MAX_TIMER_MS)
  const {CONNECTIONS} = await loadConnections()
  signal.throwIfAborted()
  const headers = headersOf(request, traceHeaders)
  let timer: NodeJS.Timeout | undefined
  let answer: Exchange | undefined
  try {
    const route = {proxy: request.proxy, tls: request.tls, timeoutMs}
    const loan = resources.use(CONNECTIONS).borrow(url, route, settings)
    const abort = (): void => void answer?.destroy(signal.reason)
    answer = new Exchange(() => {
      signal.removeEventListener('abort', abort)
      loan.giveBack()
    })
    signal.addEventListener('abort', abort)
    // undici's own timers tick once in half a second, which is too coarse for a short timeout.
    timer = setTimeout(() => answer?.destroy(Object.assign(new Error(), {code: 'ANSWER_TIMEOUT'})), timeoutMs)
    const [origin, path, body] = [url.origin, url.pathname + url.search, payload?.open()]
    const head = await answer.send(loan.pool, {
      origin,
      path,
      method,
      headers,
      body,
      headersTimeout: 0,
      bodyTimeout: timeoutMs,
    })
    return await responseOf(head, answer, request)
  } catch (error) {
    answer?.destroy()
    throw connectionError(error, url)
  } finally {
    clearTimeout(timer)
  }
}

function headersOf({url, headers, payload}: HttpRequest, trace: TraceHeaders | undefined): Headers {
  return sendable([
    ['user-agent', `baton/${VERSION}`],
    ['accept-encoding', 'gzip, deflate, br'],
    ['content-type', payload?.type],
    ['authorization', loginOf(url)],
    // An author's own `traceparent` names another trace, to which this one's `tracestate` does not belong.
    ...(trace && headerOf(headers, 'traceparent') === undefined ? Object.entries(trace) : []),
    ...Object.entries(headers),
    // An author cannot know a multipart body's boundary, nor be trusted with its length.
    ...(payload?.type?.includes('boundary=') ? [['content-type', payload.type] as const] : []),
    ['content-length', payload?.bytes?.toString()],
  ])
}

async function responseOf(head: Head, body: Readable, {method, url}: HttpRequest): Promise<HttpResponse> {
  const {status, statusText} = head
  const headers = received(head.headers)
  const codings = method === 'HEAD' || status === 204 ? [] : codingsOf(headers['content-encoding'])
  if (codings.length === 0) return {status, statusText, headers, body, url}
  const {'content-encoding': _encoding, ...plainHeaders} = headers
  return {status, statusText, headers: plainHeaders, body: await unpackResponse(body, codings), url}
}

export async function readBytes({body, url}: HttpResponse): Promise<Buffer> {
  const whole = body instanceof Exchange && body.takeWhole()
  if (whole) return whole
  const pieces: Buffer[] = []
  let bytes = 0
  try {
    for await (const piece of body) {
      bytes += piece.length
      if (bytes > MAX_TEXT_BYTES) throw new Error(`its answer is over ${MAX_TEXT_BYTES} bytes; read it as a file`)
      pieces.push(piece)
    }
  } catch (error) {
    throw connectionError(error, url)
  }
  return Buffer.concat(pieces)
}

export async function readText(response: HttpResponse): Promise<string> {
  return decodeResponse(await readBytes(response), response.headers['content-type'])
}
