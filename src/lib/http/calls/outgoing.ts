import {type OutgoingHttpHeaders, type ServerResponse, validateHeaderValue} from 'node:http'
import {pipeline} from 'node:stream/promises'
import type {CallerResponse, Chunk, Files} from '../../engine/host.js'
import {JSON_TYPE, jsonResponse} from '../../engine/responses.js'
import type {CallerConnection} from '../../runtime/callers/held-callers.js'
import {lineOf} from '../../runtime/callers/replies.js'
import {type Deferred, deferred, type MaybePromise, within} from '../../support/async.js'
import {codeOf, messageOf} from '../../support/errors.js'
import {copyFields} from '../../support/json.js'
import type {Logger} from '../../support/log.js'
import type {BinaryData} from '../../workflow/items.js'
import {HttpError, RETRY_AFTER, statusOf, wantsPage} from '../refusals.js'

/** A page that a workflow composes gets an origin of its own, so its scripts cannot act as the instance. */
const SANDBOX_POLICY = [
  'sandbox',
  ...['downloads', 'forms', 'modals', 'orientation-lock', 'pointer-lock', 'popups', 'popups-to-escape-sandbox']
    .concat('presentation', 'scripts', 'top-navigation-by-user-activation', 'top-navigation-to-custom-protocols')
    .map((right) => `allow-${right}`),
].join(' ')

const STREAM_HEADERS = {'content-type': JSON_TYPE, 'cache-control': 'no-cache'}
/** A reader that has stalled for this long is cut off, as an execution is waiting for it. */
const MAX_STALL_MS = 60_000

/** Writes what a workflow or a node says to its caller. */
export class Outgoing implements CallerConnection {
  /** The node's say in how an execution's answer is shown. */
  present: ((response: CallerResponse) => CallerResponse) | undefined
  private answered: Deferred<CallerResponse> | undefined
  private isWithinLine = false

  constructor(
    private readonly response: ServerResponse,
    private readonly parts: {readonly files: Files; readonly log: Logger},
  ) {}

  /** Starts a response of one JSON chunk a line. */
  openStream(): void {
    if (!this.response.headersSent) this.response.writeHead(200, STREAM_HEADERS).flushHeaders()
  }

  async write(text: string): Promise<boolean> {
    const {response} = this
    this.openStream()
    if (text) this.isWithinLine = !text.endsWith('\n')
    if (!response.write(text) && !response.destroyed && !(await this.untilDrained())) response.destroy()
    return !response.destroyed
  }

  /** Gives the answer as it is shown, even to a caller that has hung up. */
  untilAnswered(): Promise<CallerResponse> {
    this.answered ??= deferred()
    return this.answered.promise
  }

  answer(given: CallerResponse, failure?: Chunk): MaybePromise<void> {
    const {response} = this
    const answer = this.present?.(given) ?? given
    this.answered?.resolve(answer)
    // No chunk can follow half of one, so the broken connection has to tell of the failure.
    if (this.isWithinLine) return void response.destroy()
    if (failure) this.openStream()
    if (response.headersSent) return void response.end(failure && lineOf(failure))
    const {status, body = ''} = answer
    const hasBody = status !== 204 && status !== 304
    const headers: OutgoingHttpHeaders = copyFields(answer.headers)
    if (headers['content-type'] !== JSON_TYPE) headers['content-security-policy'] = sandboxed(answer)
    if (!hasBody) delete headers['content-type']
    try {
      if (!hasBody) response.writeHead(status, headers).end()
      else if (typeof body === 'string') this.sendWhole(status, headers, body)
      else if (body.id) return this.sendFile(status, headers, body).catch((error) => this.refuse(error))
      else this.sendWhole(status, headers, Buffer.from(body.data, 'base64'))
    } catch (error) {
      this.refuse(error)
    }
  }

  /** Answers with an error. Only what is meant for the caller is told, and never a stack. */
  refuse(error: unknown, isForPerson = wantsPage(this.response.req.headers)): void {
    const {response} = this
    const status = statusOf(error)
    const isHangUp = codeOf(error) === 'ECONNRESET' || codeOf(error) === 'ERR_STREAM_PREMATURE_CLOSE'
    if (!status && !isHangUp) this.parts.log.error(`A call failed: ${messageOf(error)}`, {path: pathOf(response)})
    if (response.headersSent) return void response.destroy()
    if (isForPerson) return void import('../problem-pages.js').then(({problemPage}) => this.answer(problemPage(error)))
    const message = status ? messageOf(error) : 'There was a problem executing the workflow'
    const body = {code: status ?? 0, message, hint: error instanceof HttpError ? error.hint : undefined}
    void this.answer(jsonResponse(status ?? 500, body, status === 503 ? RETRY_AFTER : undefined))
  }

  private async untilDrained(): Promise<boolean> {
    const {promise, resolve} = deferred<boolean>()
    const settle = (): void => resolve(true)
    this.response.on('drain', settle).on('close', settle)
    const isSettled = await within(MAX_STALL_MS, promise)
    this.response.off('drain', settle).off('close', settle)
    return isSettled === true
  }

  private sendWhole(status: number, headers: OutgoingHttpHeaders, body: string | Buffer): void {
    // A header that cannot be sent must fail before the response has begun, and a file's type is users' text.
    if (typeof body !== 'string') validateHeaderValue('content-type', `${headers['content-type']}`)
    headers['content-length'] = Buffer.byteLength(body)
    this.response.writeHead(status, headers).end(body)
  }

  private async sendFile(status: number, headers: OutgoingHttpHeaders, file: BinaryData): Promise<void> {
    validateHeaderValue('content-type', `${headers['content-type']}`)
    const content = this.parts.files.stream(file)[Symbol.asyncIterator]()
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
