import {isUtf8} from 'node:buffer'
import {STATUS_CODES} from 'node:http'
import mime from 'mime-types'
import type {CallerResponse, Files} from '../../engine/host.js'

type HeaderValue = string | number | string[]
type HeaderMap = Readonly<Record<string, HeaderValue>>

/** As much of Express's response as nodes use. It keeps what they write, for the process that holds the caller. */
export class RecordedResponse {
  statusCode = 200
  headersSent = false
  private readonly headers: Record<string, string | string[]> = {}
  private readonly pieces: Buffer[] = []

  status(code: number): this {
    this.statusCode = code
    return this
  }

  set(name: string | HeaderMap, value?: HeaderValue): this {
    for (const [key, each] of typeof name === 'string' ? [[name, value] as const] : Object.entries(name)) {
      this.headers[key.toLowerCase()] = Array.isArray(each) ? each : `${each}`
    }
    return this
  }

  readonly header = this.set
  readonly setHeader = this.set

  getHeader(name: string): string | string[] | undefined {
    return this.headers[name.toLowerCase()]
  }

  type(type: string): this {
    return this.set('content-type', mime.contentType(type) || type)
  }

  writeHead(code: number, ...rest: (string | HeaderMap)[]): this {
    for (const headers of rest) if (typeof headers === 'object') this.set(headers)
    this.headersSent = true
    return this.status(code)
  }

  write(content: string | Buffer): boolean {
    this.pieces.push(Buffer.from(content))
    this.headersSent = true
    return true
  }

  end(content?: unknown): this {
    this.write(typeof content === 'string' || Buffer.isBuffer(content) ? content : '')
    return this
  }

  send(content?: unknown): this {
    if (content === undefined || content === null) return this.end()
    if (Buffer.isBuffer(content)) return this.typeUnlessSet('bin').end(content)
    return typeof content === 'string' ? this.typeUnlessSet('html').end(content) : this.json(content)
  }

  json(value: unknown): this {
    return this.typeUnlessSet('json').end(JSON.stringify(value))
  }

  sendStatus(code: number): this {
    return this.status(code)
      .type('txt')
      .end(STATUS_CODES[code] ?? `${code}`)
  }

  redirect(first: number | string, second?: string): this {
    return this.writeHead(typeof first === 'number' ? first : 302, {location: second ?? first}).end()
  }

  async result(files: Files): Promise<CallerResponse> {
    const bytes = Buffer.concat(this.pieces)
    const body = isUtf8(bytes)
      ? bytes.toString()
      : await files.write(bytes, {mimeType: `${this.getHeader('content-type')}`})
    return {status: this.statusCode, headers: this.headers, body: body || undefined}
  }

  private typeUnlessSet(type: string): this {
    return this.getHeader('content-type') ? this : this.type(type)
  }
}
