import {type OutgoingHttpHeaders, type ServerResponse, validateHeaderValue} from 'node:http'
import {pipeline} from 'node:stream/promises'
import type {CallerResponse, Chunk} from '../../engine/host.js'
import {JSON_TYPE, jsonResponse} from '../../engine/responses.js'
import type {Listener} from '../../runtime/callers/held-callers.js'
import type {Services} from '../../runtime/services.js'
import {codeOf, messageOf} from '../../support/errors.js'
import {copyFields} from '../../support/json.js'
import type {BinaryData} from '../../workflow/items.js'
import {HttpError, RETRY_AFTER, statusOf} from '../refusals.js'

/** A page that a workflow composes gets an origin of its own, so its scripts cannot act as the instance. */
const SANDBOX_POLICY = [
  'sandbox',
  ...['downloads', 'forms', 'modals', 'orientation-lock', 'pointer-lock', 'popups', 'popups-to-escape-sandbox']
    .concat('presentation', 'scripts', 'top-navigation-by-user-activation', 'top-navigation-to-custom-protocols')
    .map((right) => `allow-${right}`),
].join(' ')

const STREAM_HEADERS = {'content-type': JSON_TYPE, 'cache-control': 'no-cache'}
/** A reader that is this far behind is cut off, rather than let it fill the process's memory. */
export const MAX_UNREAD_BYTES = 64 * 2 ** 20

/** Writes what a workflow or a node says to its caller. */
export class Outgoing implements Listener {
  /** The node's say in how an execution's answer is shown. */
  present: ((response: CallerResponse) => CallerResponse) | undefined

  constructor(
    private readonly response: ServerResponse,
    private readonly services: Services,
  ) {}

  /** Starts a response of one JSON chunk a line. */
  openStream(): void {
    if (!this.response.headersSent) this.response.writeHead(200, STREAM_HEADERS).flushHeaders()
  }

  chunk(chunk: Chunk): void {
    this.openStream()
    if (this.response.writableLength > MAX_UNREAD_BYTES) this.response.destroy()
    else this.response.write(`${JSON.stringify(chunk)}\n`)
  }

  answer(given: CallerResponse, failure?: Chunk): void {
    const {response} = this
    const answer = this.present?.(given) ?? given
    if (failure) this.chunk(failure)
    if (response.headersSent) return void response.end()
    const {status, body = ''} = answer
    const hasBody = status !== 204 && status !== 304
    const headers: OutgoingHttpHeaders = copyFields(answer.headers)
    if (headers['content-type'] !== JSON_TYPE) headers['content-security-policy'] = sandboxed(answer)
    if (!hasBody) delete headers['content-type']
    try {
      if (!hasBody) response.writeHead(status, headers).end()
      else if (typeof body === 'string') this.sendWhole(status, headers, body)
      else if (body.id) this.sendFile(status, headers, body).catch((error) => this.refuse(error))
      else this.sendWhole(status, headers, Buffer.from(body.data, 'base64'))
    } catch (error) {
      this.refuse(error)
    }
  }

  /** Answers with an error. Only what is meant for the caller is told, and never a stack. */
  refuse(error: unknown): void {
    const {response} = this
    const status = statusOf(error)
    const isHangUp = codeOf(error) === 'ECONNRESET' || codeOf(error) === 'ERR_STREAM_PREMATURE_CLOSE'
    if (!status && !isHangUp) this.services.log.error(`A call failed: ${messageOf(error)}`, {path: pathOf(response)})
    if (response.headersSent) return void response.destroy()
    const message = status ? messageOf(error) : 'There was a problem executing the workflow'
    const body = {code: status ?? 0, message, hint: error instanceof HttpError ? error.hint : undefined}
    this.answer(jsonResponse(status ?? 500, body, status === 503 ? RETRY_AFTER : undefined))
  }

  private sendWhole(status: number, headers: OutgoingHttpHeaders, body: string | Buffer): void {
    // A header that cannot be sent must fail before the response has begun, and a file's type is users' text.
    if (typeof body !== 'string') validateHeaderValue('content-type', `${headers['content-type']}`)
    headers['content-length'] = Buffer.byteLength(body)
    this.response.writeHead(status, headers).end(body)
  }

  private async sendFile(status: number, headers: OutgoingHttpHeaders, file: BinaryData): Promise<void> {
    validateHeaderValue('content-type', `${headers['content-type']}`)
    const content = this.services.files.stream(file)[Symbol.asyncIterator]()
    // Read first, so that a file which is missing is still a 500.
    const first = await content.next()
    this.response.writeHead(status, file.bytes ? {...headers, 'content-length': file.bytes} : headers)
    if (!first.done) this.response.write(first.value)
    await pipeline(content, this.response)
  }
}

/** An author's own policy applies as well as ours, never instead of it. */
function sandboxed({headers, isOwnPage}: CallerResponse): string {
  return [isOwnPage ? [] : SANDBOX_POLICY, headers['content-security-policy'] ?? []].flat().join(', ')
}

/** Without the query, which may hold a signature. */
function pathOf({req}: ServerResponse): string | undefined {
  return req.url?.split('?')[0]
}
