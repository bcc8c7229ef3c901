import {once} from 'node:events'
import type {ServerResponse} from 'node:http'

/** Well within the idle timeouts of common proxies. */
const KEEP_ALIVE_MS = 15_000
const HEADERS = {'content-type': 'text/event-stream', 'cache-control': 'no-cache', 'x-accel-buffering': 'no'}

/** A response of server-sent events. It ends when the process drains, as it would never end by itself. */
export class EventStream {
  private readonly ended = new AbortController()
  /** Aborts when nothing more can be sent. */
  readonly signal: AbortSignal = this.ended.signal

  constructor(
    private readonly response: ServerResponse,
    draining: AbortSignal,
  ) {
    response.writeHead(200, HEADERS).flushHeaders()
    const timer = setInterval(() => response.writableNeedDrain || response.write(':\n\n'), KEEP_ALIVE_MS)
    this.signal.addEventListener('abort', () => clearInterval(timer))
    draining.addEventListener('abort', () => this.end(), {signal: this.signal})
    response.once('close', () => this.ended.abort())
    if (draining.aborted || response.destroyed) this.end()
  }

  get unreadBytes(): number {
    return this.response.writableLength
  }

  /** `data` is one line. Resolves when the reader is ready for more, or gone. */
  async send(event: string, data: string, id?: string): Promise<void> {
    if (this.signal.aborted) return
    const isReady = this.response.write(`${id ? `id: ${id}\n` : ''}event: ${event}\ndata: ${data}\n\n`)
    if (!isReady) await once(this.response, 'drain', {signal: this.signal}).catch(() => {})
  }

  end(): void {
    this.ended.abort()
    this.response.end()
  }

  /** Drops what is unread, too. */
  cut(): void {
    this.ended.abort()
    this.response.destroy()
  }
}
