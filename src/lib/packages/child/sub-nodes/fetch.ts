import {PassThrough, type Readable} from 'node:stream'
import type {Effect} from '../../../engine/host.js'
import {type HttpRequest, type HttpResponse, send} from '../../../outbound/client.js'
import {requestEffect} from '../../../outbound/effect.js'
import {deferred} from '../../../support/async.js'
import {messageOf} from '../../../support/errors.js'
import {parseJson} from '../../../support/json.js'
import {activity} from '../activity.js'
import type {NodeCall} from '../node-call.js'
import {modelEffect, modelIn} from './model-calls.js'

/** A library keeps to its node's own timeout through its signal. This one only ends what nobody else would. */
const TIMEOUT_MS = 24 * 3_600_000
const MAX_REDIRECTS = 20
const WITHOUT_BODY = [204, 205, 304]
/** LangChain downloads a tokenizer's table from here, though a library that it depends on holds them all. */
const TOKENIZER_TABLE = /^https:\/\/tiktoken\.pages\.dev\/js\/(\w+)\.json$/
/** A library may fetch an OAuth token by itself. */
const LOGIN = /\/token$/
const nodeFetch = globalThis.fetch

/** A call that has a lane: which calls it follows, and what it asks. */
export interface Turn extends Effect {
  readonly lane: unknown
  readonly request: unknown
}

interface Asker {
  ask<T>(turn: Turn, work: (onArriving: () => void) => Promise<T>): Promise<T>
}

/** A model's answer as it is saved. */
interface Answer {
  readonly type: string
  /** In base64. */
  readonly body: string
}

/** `fetch` for the libraries of one AI node's call. It uses baton's one HTTP client, and each request is an effect. */
export function fetchFor(call: NodeCall, asker: Asker, stop: AbortSignal): typeof fetch {
  return async (input, init = {}) => {
    // A `Request` may come from another copy of undici, which this one would not know.
    const given = typeof input === 'string' || input instanceof URL ? undefined : input
    const url = new URL(given?.url ?? `${input}`)
    if (!url.protocol.startsWith('http')) return nodeFetch(url)
    const [, encoding] = TOKENIZER_TABLE.exec(url.href) ?? []
    if (encoding) return Response.json(call.loader.dependency(call.facts.type, `js-tiktoken/ranks/${encoding}`))

    const own = init.signal ?? given?.signal
    const signal = own ? AbortSignal.any([stop, own]) : stop
    try {
      signal.throwIfAborted()
      const request = await requestOf(url, given, init)
      const {loader, resources, facts} = call
      const exchange = (): Promise<HttpResponse> =>
        send(request, {settings: loader.settings, resources, signal, traceHeaders: facts.traceHeaders})
      const body = parseJson(request.payload?.text ?? '')
      const asking = modelEffect(request.method, url, body)
      if (asking && !activity.getStore()?.announce) {
        const lane = [url.origin, url.pathname, modelIn(body)]
        return await askModel(asker, {...asking, lane, request: request.payload?.text}, exchange)
      }
      const effect = asking ?? requestEffect(request.method, url)
      await call.begin(LOGIN.test(url.pathname) ? {...effect, isRepeatable: true} : effect)
      const response = await exchange()
      return responseOf(response, response.body)
    } catch (cause) {
      if (own?.aborted) throw own.reason
      // Libraries send a request again after any other kind of error.
      if (signal.aborted) throw new DOMException(messageOf(signal.reason), 'AbortError')
      throw new TypeError(messageOf(cause), {cause})
    }
  }
}

async function requestOf(url: URL, given: Request | undefined, init: RequestInit): Promise<HttpRequest> {
  const {method = given?.method, headers = given?.headers, body = given?.body, redirect = given?.redirect} = init
  const request = new Request(url, {method, headers, body, duplex: 'half'})
  const bytes = request.body && Buffer.from(await request.arrayBuffer())
  const isJson = request.headers.get('content-type')?.includes('json') || typeof body === 'string'
  return {
    url,
    method: request.method,
    headers: Object.fromEntries(request.headers),
    payload: bytes ? {open: () => bytes, bytes: bytes.length, text: isJson ? `${bytes}` : undefined} : undefined,
    maxRedirects: redirect === 'manual' || redirect === 'error' ? 0 : MAX_REDIRECTS,
    timeoutMs: TIMEOUT_MS,
  }
}

/** The answer is passed on as it arrives, and ends for its reader only when it is noted as the effect's result. */
function askModel(asker: Asker, turn: Turn, exchange: () => Promise<HttpResponse>): Promise<Response> {
  const head = deferred<Response>()
  const relay = new PassThrough().on('error', () => {})
  let live: Response | undefined
  let refusal: HttpResponse | undefined
  const answered = asker.ask<Answer>(turn, async (onArriving) => {
    const response = await exchange()
    if (response.status >= 300) {
      refusal = response
      throw new Error('The model refused')
    }
    onArriving()
    live = responseOf(response, relay)
    head.resolve(live)
    const pieces: Buffer[] = []
    for await (const piece of response.body) {
      pieces.push(piece)
      relay.write(piece)
    }
    return {type: `${response.headers['content-type']}`, body: Buffer.concat(pieces).toString('base64')}
  })
  const finish = ({type, body}: Answer): Response => {
    relay.end()
    return live ?? new Response(Buffer.from(body, 'base64'), {headers: {'content-type': type}})
  }
  const fail = (error: Error): Response => {
    relay.destroy(error)
    if (refusal) return responseOf(refusal, refusal.body)
    throw error
  }
  return Promise.race([head.promise, answered.then(finish, fail)])
}

function responseOf({status, statusText, headers, url}: HttpResponse, body: Readable): Response {
  const pairs = Object.entries(headers).flatMap(([name, value]) => [value ?? []].flat().map((each) => [name, each]))
  if (WITHOUT_BODY.includes(status)) body.destroy()
  const response = new Response(WITHOUT_BODY.includes(status) ? null : body, {status, statusText, headers: pairs})
  return Object.defineProperty(response, 'url', {value: url.href})
}
