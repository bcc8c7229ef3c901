import {Readable} from 'node:stream'
import type {Dispatcher} from 'undici'
import {type Deferred, deferred} from '../support/async.js'
import type {AnswerHeaders} from './headers.js'

/** How much of a body is taken in before anybody reads it. */
const MAX_UNREAD_BYTES = 65_536

export interface Head {
  readonly status: number
  readonly statusText: string
  readonly headers: AnswerHeaders
}

/**
 * One request, as undici's dispatcher reports on it, and the stream of its answer's body. Most answers arrive in one
 * piece, and `takeWhole` then spares them the stream's machinery.
 */
export class Exchange extends Readable implements Dispatcher.DispatchHandler {
  private arrival: Deferred<Head> | undefined
  private sent: unknown
  private controller: Dispatcher.DispatchController | undefined
  /** What has come before the first read. */
  private unread: Buffer[] | undefined = []
  private unreadBytes = 0
  private isComplete = false

  /** `onOver` is called, perhaps twice, once the connection is no longer needed. */
  constructor(private readonly onOver: () => void) {
    super({highWaterMark: MAX_UNREAD_BYTES})
    // Whoever reads the body hears of its errors; one that is destroyed unread has no listener.
    this.on('error', ignore)
  }

  /** Rejects as soon as the exchange is destroyed, even while it is still connecting. */
  send(dispatcher: Dispatcher, request: Dispatcher.DispatchOptions): Promise<Head> {
    this.arrival = deferred()
    this.sent = request.body
    try {
      dispatcher.dispatch(request, this)
    } catch (error) {
      this.destroy(error as Error)
    }
    return this.arrival.promise
  }

  /** The body, if all of it is here and none has been read. */
  takeWhole(): Buffer | undefined {
    if (!this.isComplete || !this.unread || this.destroyed) return undefined
    return Buffer.concat(this.unread.splice(0))
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.controller = controller
    if (this.destroyed) controller.abort(this.errored ?? givenUp())
  }

  onResponseStart(_controller: unknown, status: number, headers: AnswerHeaders, statusText = ''): void {
    if (status >= 200) this.arrival?.resolve({status, statusText, headers})
  }

  onResponseData(controller: Dispatcher.DispatchController, piece: Buffer): void {
    this.unreadBytes += piece.length
    this.unread?.push(piece)
    const hasRoom = this.unread ? this.unreadBytes < MAX_UNREAD_BYTES : this.push(piece)
    if (!hasRoom) controller.pause()
  }

  onResponseEnd(): void {
    this.isComplete = true
    if (!this.unread) this.push(null)
    this.onOver()
  }

  onResponseError(_controller: unknown, error: Error): void {
    this.controller = undefined
    // Those who await the head get to see an answer that has begun.
    queueMicrotask(() => this.destroy(error))
  }

  override _read(): void {
    const {unread} = this
    this.unread = undefined
    for (const piece of unread ?? []) this.push(piece)
    if (unread && this.isComplete) this.push(null)
    else this.controller?.resume()
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.isComplete) {
      const reason = error ?? givenUp()
      this.arrival?.reject(reason)
      this.controller?.abort(reason)
      if (this.sent instanceof Readable) this.sent.on('error', ignore).destroy(reason)
      this.onOver()
    }
    done(error)
  }
}

function givenUp(): Error {
  return new Error('The answer is no longer wanted')
}

function ignore(): void {}
