import type {IncomingHttpHeaders, IncomingMessage} from 'node:http'
import type {Settings} from '../../config/settings.js'
import type {Files} from '../../engine/host.js'
import type {Call, RequestBody} from '../../engine/trigger.js'
import type {JsonObject} from '../../support/json.js'
import {readBody} from './body.js'
import {parseQuery} from './query-string.js'

/** A request as nodes see it. It may be routed more than once, so it keeps the body that it has read. */
export class IncomingCall implements Call {
  readonly method: string
  readonly headers: IncomingHttpHeaders
  readonly query: JsonObject
  url = ''
  params: Record<string, string> = {}
  private reading: Promise<RequestBody> | undefined

  constructor(
    private readonly request: IncomingMessage,
    readonly search: string,
    private readonly parts: {readonly settings: Settings; readonly files: Files},
  ) {
    this.method = request.method ?? 'GET'
    this.headers = request.headers
    this.query = search ? parseQuery(search) : {}
  }

  /** Each trusted proxy has added the address that it was called from; what lies before those is the caller's word. */
  get ip(): string {
    const forwarded = `${this.headers['x-forwarded-for'] ?? ''}`.split(',').filter(Boolean)
    const chain = [...forwarded, this.request.socket.remoteAddress ?? '']
    const ip = chain[Math.max(0, chain.length - 1 - this.parts.settings.http.proxyHops)] ?? ''
    return ip.trim().replace(/^::ffff:(?=\d+\.)/, '')
  }

  get isAwaited(): boolean {
    return !this.request.socket.destroyed
  }

  body({raw}: {readonly raw?: 'also' | 'only'} = {}): Promise<RequestBody> {
    this.reading ??= readBody(this.request, raw, this.parts.settings.http, this.parts.files)
    return this.reading
  }
}
