import type {Duplex} from 'node:stream'
import {BatonError} from '../../support/errors.js'
import {Roster} from '../../support/roster.js'
import {FrameChannel} from './frame-channel.js'

type Handler = (tag: string, body: string) => void

interface Request {
  resolve(result: unknown): void
  reject(error: Error): void
}

const unavailable = (why: string): BatonError =>
  new BatonError('unavailable', 'primary-unavailable', `The hypervisor's primary process ${why}.`)

/** A child's end of its channel to the primary, which all its ipc clients share. */
export class Link {
  readonly channel: FrameChannel
  private readonly handlers = new Map<string, Handler>()
  private readonly requests = new Roster<number, Request>()
  private lastRequest = 0

  constructor(private readonly socket: Duplex) {
    this.channel = new FrameChannel(socket, (type, tag, body) => this.handlers.get(type)?.(tag, body))
    this.on('reply', (tag, body) => {
      this.requests.get(Number(tag))?.resolve(body ? JSON.parse(body) : undefined)
      this.requests.delete(Number(tag))
    })
    socket.once('close', () => {
      for (const {reject} of this.requests.values()) reject(unavailable('is gone'))
      this.requests.clear()
    })
  }

  on(type: string, handler: Handler): void {
    this.handlers.set(type, handler)
  }

  request<Result = void>(type: string, argument?: unknown): Promise<Result> {
    if (this.socket.destroyed) return Promise.reject(unavailable('is gone'))
    if (this.channel.isCongested) return Promise.reject(unavailable('is not keeping up'))
    return new Promise((resolve, reject) => {
      this.requests.set(++this.lastRequest, {resolve, reject})
      this.channel.send(type, `${this.lastRequest}`, JSON.stringify(argument))
    })
  }

  /** Never fails: a primary that is gone has nothing left to undo. */
  async requestWhileClosing(type: string): Promise<void> {
    await this.request(type).catch(() => {})
  }
}
