import type {ExecutionHost} from '../engine/host.js'
import {copyFields} from '../support/json.js'
import {type HttpRequest, type HttpResponse, type Outside, send} from './client.js'
import {type ArrayFormat, type Body, encode, type Fields, withFields, withQuery} from './payloads.js'

/** A request as a node describes it, with its query and body not yet encoded. */
export interface Call extends Omit<HttpRequest, 'payload'> {
  readonly query: Fields
  readonly arrayFormat?: ArrayFormat
  readonly body?: Body
}

/** What a credential adds to a request. */
export interface Additions {
  readonly headers?: HttpRequest['headers']
  readonly query?: Fields
  readonly body?: Fields
}

export type CallHost = Outside & Pick<ExecutionHost, 'files'>

/** The request that a call makes, before any credential is added. */
export function requestOf(call: Call, files: CallHost['files']): HttpRequest {
  const url = withQuery(call.url, call.query, call.arrayFormat)
  return copyFields<HttpRequest>(call, {url, payload: encode(call.body, files)})
}

/** `additionsFor` is asked again for each redirect that stays at the first origin, and for no other. */
export function sendCall(
  call: Call,
  host: CallHost,
  additionsFor?: (request: HttpRequest) => Additions,
): Promise<HttpResponse> {
  const first = requestOf(call, host.files)
  const sign = (request: HttpRequest): HttpRequest => {
    const {headers, query = {}, body} = additionsFor?.(request) ?? {}
    // A redirect that made a GET of the request has dropped its body for good.
    const payload =
      body && request.method === first.method ? encode(withFields(call.body, body), host.files) : request.payload
    const url = withQuery(withoutParameters(request.url, Object.keys(query)), query)
    return copyFields(request, {payload, url, headers: copyFields(request.headers, headers)})
  }
  return send(first, host, additionsFor && sign)
}

/** The other parameters stay exactly as they were written. */
function withoutParameters(url: URL, names: readonly string[]): URL {
  if (names.length === 0) return url
  const isKept = (pair: string): boolean => !names.some((name) => new URLSearchParams(pair).has(name))
  return Object.assign(new URL(url), {search: url.search.slice(1).split('&').filter(isKept).join('&')})
}
