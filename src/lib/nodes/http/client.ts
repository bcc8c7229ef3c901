import {type Duplex, pipeline, type Readable} from 'node:stream'
import {constants, createBrotliDecompress, createUnzip} from 'node:zlib'
import {request as undiciRequest} from 'undici'
import {NodeOperationError} from '../../engine/errors.js'
import type {ExecutionHost} from '../../engine/host.js'
import {VERSION} from '../../support/version.js'
import {dispatcherFor, type Route} from './connections.js'
import {connectionError, NodeApiError} from './errors.js'

/** The most that is read into memory as text or JSON. A file is streamed, and has no limit. */
const MAX_TEXT_BYTES = 256 * 2 ** 20
const REDIRECTS = new Set([301, 302, 303, 307, 308])
const SECRET_HEADERS = ['authorization', 'cookie', 'proxy-authorization', 'host']

export type Headers = Readonly<Record<string, string>>

export interface Payload {
  /** A function, so that a stream can be opened again after a redirect or a refreshed token. */
  open(): string | Buffer | Readable
  readonly type?: string
  readonly bytes?: number
}

export interface HttpRequest extends Route {
  readonly method: string
  readonly url: URL
  /** Of names that differ only in case, the last counts. */
  readonly headers: Headers
  readonly payload?: Payload
  /** For the answer to begin, and then between its parts. */
  readonly timeoutMs: number
  /** With 0, a redirect is the response. */
  readonly maxRedirects: number
}

export interface HttpResponse {
  readonly status: number
  readonly headers: Readonly<Record<string, string | string[] | undefined>>
  /** Decompressed. Read it or destroy it. */
  readonly body: Readable
  readonly url: URL
}

/** Adds credentials to a request. */
export type Signer = (request: HttpRequest) => HttpRequest

export type Outside = Pick<ExecutionHost, 'settings' | 'signal'>

export function basicAuthorization(user: unknown = '', password: unknown = ''): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`
}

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
  const becomesGet = status === 303 ? request.method !== 'HEAD' : status < 303 && request.method === 'POST'
  if (!becomesGet) return {...request, url}
  return {...request, url, method: 'GET', payload: undefined, headers: without(request.headers, ['content-type'])}
}

/** For a request that leaves the origin which its author wrote it for. */
export function withoutSecretHeaders(headers: Headers): Headers {
  return without(headers, SECRET_HEADERS)
}

function without(headers: Headers, names: readonly string[]): Headers {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !names.includes(name.toLowerCase())))
}

async function exchange(request: HttpRequest, {settings, signal}: Outside): Promise<HttpResponse> {
  const {method, url, payload, timeoutMs} = request
  signal.throwIfAborted()
  // undici's own timers tick once in half a second, which is too coarse for a short timeout.
  const overdue = new AbortController()
  const abort = (): void => overdue.abort(signal.reason)
  const timer = setTimeout(
    () => overdue.abort(Object.assign(new Error(), {code: 'ANSWER_TIMEOUT'})),
    Math.min(timeoutMs, 2 ** 31 - 1),
  )
  signal.addEventListener('abort', abort)
  try {
    const {
      statusCode: status,
      headers,
      body,
    } = await undiciRequest(url, {
      ...{method, headers: headersOf(request), body: payload?.open(), signal: overdue.signal},
      ...{dispatcher: dispatcherFor(url, request, settings), headersTimeout: 0, bodyTimeout: timeoutMs},
    })
    // Whoever reads the body hears of its errors; one that is destroyed unread has no listener.
    body.on('error', () => {}).once('close', () => signal.removeEventListener('abort', abort))
    const decoder = method === 'HEAD' || status === 204 ? undefined : decoderFor(headers['content-encoding'])
    if (!decoder) return {status, headers, body, url}
    const {'content-encoding': _encoding, ...plainHeaders} = headers
    return {status, headers: plainHeaders, body: pipeline(body, decoder, () => {}), url}
  } catch (error) {
    signal.removeEventListener('abort', abort)
    throw connectionError(error, url)
  } finally {
    clearTimeout(timer)
  }
}

function headersOf({url, headers, payload}: HttpRequest): Headers {
  const all: [string, string | undefined][] = [
    ['user-agent', `baton/${VERSION}`],
    ['accept-encoding', 'gzip, deflate, br'],
    ['content-type', payload?.type],
    [
      'authorization',
      url.username ? basicAuthorization(...[url.username, url.password].map(decodeURIComponent)) : undefined,
    ],
    ...Object.entries(headers),
    // An author cannot know a multipart body's boundary, nor be trusted with its length.
    ...(payload?.type?.includes('boundary=') ? [['content-type', payload.type] as [string, string]] : []),
    ['content-length', payload?.bytes?.toString()],
  ]
  const last = new Map(all.map((header) => [header[0].toLowerCase(), header]))
  return Object.fromEntries([...last.values()].filter((header): header is [string, string] => header[1] !== undefined))
}

function decoderFor(encoding: string | string[] | undefined): Duplex | undefined {
  // An empty body is no error.
  if (encoding === 'br') return createBrotliDecompress({finishFlush: constants.BROTLI_OPERATION_FLUSH})
  return /^(x-)?gzip$|^deflate$/i.test(`${encoding}`) ? createUnzip({finishFlush: constants.Z_SYNC_FLUSH}) : undefined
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
  const charset = /charset="?([\w-]+)/i.exec(`${response.headers['content-type']}`)?.[1]
  const bytes = await readBytes(response)
  if (!charset || /^utf-?8$/i.test(charset)) return new TextDecoder().decode(bytes)
  const {default: iconv} = await import('iconv-lite')
  return iconv.decode(bytes, iconv.encodingExists(charset) ? charset : 'utf8')
}
