import type {Readable} from 'node:stream'
import {type Dispatcher, request as undiciRequest} from 'undici'
import {NodeOperationError} from '../engine/errors.js'
import type {ExecutionHost} from '../engine/host.js'
import {MAX_TIMER_MS} from '../support/async.js'
import type {Loan} from '../support/connection-pools.js'
import {VERSION} from '../support/version.js'
import {decodeResponse} from './charsets/responses.js'
import {codingsOf, unpackResponse} from './compression.js'
import {CONNECTIONS, type Route} from './connections.js'
import {connectionError, NodeApiError} from './errors.js'
import {
  type AnswerHeaders,
  type Headers,
  loginOf,
  received,
  sendable,
  without,
  withoutSecretHeaders,
} from './headers.js'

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

export interface HttpResponse {
  readonly status: number
  readonly statusText: string
  readonly headers: AnswerHeaders
  /** Decompressed. Read it or destroy it. */
  readonly body: Readable
  readonly url: URL
}

/** Adds credentials to a request. */
type Signer = (request: HttpRequest) => HttpRequest

export type Outside = Pick<ExecutionHost, 'settings' | 'resources' | 'signal'>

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

async function exchange(request: HttpRequest, {settings, resources, signal}: Outside): Promise<HttpResponse> {
  const {method, url, payload} = request
  const timeoutMs = Math.min(request.timeoutMs, MAX_TIMER_MS)
  signal.throwIfAborted()
  const sent = headersOf(request)
  const controller = new AbortController()
  // undici heeds an abort only once it has connected, so the wait for it is ended as well.
  let stopWaiting: ((reason: unknown) => void) | undefined
  const giveUp = (reason: unknown): void => {
    controller.abort(reason)
    stopWaiting?.(reason)
  }
  const abort = (): void => giveUp(signal.reason)
  // undici's own timers tick once in half a second, which is too coarse for a short timeout.
  const timer = setTimeout(() => giveUp(Object.assign(new Error(), {code: 'ANSWER_TIMEOUT'})), timeoutMs)
  let loan: Loan<Dispatcher> | undefined
  const finish = (): void => {
    signal.removeEventListener('abort', abort)
    loan?.giveBack()
  }
  signal.addEventListener('abort', abort)
  try {
    loan = resources.use(CONNECTIONS).borrow(url, {proxy: request.proxy, tls: request.tls, timeoutMs}, settings)
    const dispatcher = loan.pool
    const answer = await new Promise<Dispatcher.ResponseData>((resolve, reject) => {
      stopWaiting = reject
      undiciRequest(url, {
        method,
        headers: sent,
        body: payload?.open(),
        signal: controller.signal,
        dispatcher,
        headersTimeout: 0,
        bodyTimeout: timeoutMs,
      }).then(resolve, reject)
    })
    // Whoever reads the body hears of its errors; one that is destroyed unread has no listener.
    answer.body.on('error', () => {}).once('close', finish)
    return await responseOf(answer, request)
  } catch (error) {
    finish()
    throw connectionError(error, url)
  } finally {
    clearTimeout(timer)
  }
}

function headersOf({url, headers, payload}: HttpRequest): Headers {
  return sendable([
    ['user-agent', `baton/${VERSION}`],
    ['accept-encoding', 'gzip, deflate, br'],
    ['content-type', payload?.type],
    ['authorization', loginOf(url)],
    ...Object.entries(headers),
    // An author cannot know a multipart body's boundary, nor be trusted with its length.
    ...(payload?.type?.includes('boundary=') ? [['content-type', payload.type] as const] : []),
    ['content-length', payload?.bytes?.toString()],
  ])
}

async function responseOf(answer: Dispatcher.ResponseData, {method, url}: HttpRequest): Promise<HttpResponse> {
  const {statusCode: status, statusText, body} = answer
  const headers = received(answer.headers)
  const codings = method === 'HEAD' || status === 204 ? [] : codingsOf(headers['content-encoding'])
  if (codings.length === 0) return {status, statusText, headers, body, url}
  const {'content-encoding': _encoding, ...plainHeaders} = headers
  return {status, statusText, headers: plainHeaders, body: await unpackResponse(body, codings), url}
}

export async function readBytes({body, url}: HttpResponse): Promise<Buffer> {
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
