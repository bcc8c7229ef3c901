import type {ExecutionHost} from '../../engine/host.js'
import {type HttpRequest, type HttpResponse, send} from './client.js'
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

export type CallHost = Pick<ExecutionHost, 'settings' | 'signal' | 'files'>

/** `additionsFor` is asked again for each redirect that stays at the first origin, and for no other. */
export function place(
  call: Call,
  host: CallHost,
  additionsFor?: (request: HttpRequest) => Additions,
): Promise<HttpResponse> {
  const first = {
    ...call,
    url: withQuery(call.url, call.query, call.arrayFormat),
    payload: encode(call.body, host.files),
  }
  const sign = (request: HttpRequest): HttpRequest => {
    const {headers, query = {}, body} = additionsFor?.(request) ?? {}
    const missing = Object.entries(query).filter(([name, value]) => !request.url.searchParams.has(name, `${value}`))
    // A redirect that made a GET of the request has dropped its body for good.
    const payload =
      body && request.method === first.method ? encode(withFields(call.body, body), host.files) : request.payload
    return {
      ...request,
      payload,
      url: withQuery(request.url, Object.fromEntries(missing)),
      headers: {...request.headers, ...headers},
    }
  }
  return send(first, host, sign)
}
