import type {WebSocket} from 'ws'
import type {Clock} from '../../support/clock.js'
import {HEARTBEAT, HEARTBEAT_ACK} from './frames.js'

/** Well within the idle timeouts of common proxies. */
const HEARTBEAT_MS = 30_000
/** How long a client has to take its leave before it is cut off. */
const CLOSING_MS = 1000
const MAX_UNREAD_BYTES = 8 * 2 ** 20

/** A client comes back after `goingAway`, and after none of the others. */
export const CLOSE = {done: 1000, goingAway: 1001, refused: 1008, replaced: 4000} as const

export function hangUp(socket: WebSocket, code: number, reason: string): void {
  socket.close(code, reason)
  // Not by the instance's clock, which may stand still while a shutdown waits for this.
  const timer = setTimeout(() => socket.terminate(), CLOSING_MS)
  socket.once('close', () => clearTimeout(timer))
}

/** A socket that tells when its client has read what was sent, and that is cut once its client has gone silent. */
export class Line {
  private beats = 0
  private acks = 0
  /** The last beat that the client is known to have read. */
  private confirmed = 0
  private cancelTimer: () => void

  constructor(
    private readonly socket: WebSocket,
    private readonly clock: Clock,
    private readonly listener: {onText(text: string): void; onConfirmed(): void},
  ) {
    socket.on('message', (data) => {
      const text = `${data}`
      if (text === HEARTBEAT_ACK) this.confirm(++this.acks)
      else listener.onText(text)
    })
    // Each ping is answered, so a client that pings and never reads would fill this process.
    socket.on('ping', () => socket.bufferedAmount > MAX_UNREAD_BYTES && socket.terminate())
    socket.on('pong', (data) => this.confirm(Number(`${data}`)))
    // The library closes a socket whose client breaks the protocol or a limit, with the code that says which.
    socket.on('error', () => {})
    socket.once('close', () => this.cancelTimer())
    this.cancelTimer = this.keepAlive(0)
  }

  get isOpen(): boolean {
    return this.socket.readyState === this.socket.OPEN
  }

  send(text: string): void {
    if (this.isOpen) this.socket.send(text)
  }

  /** Asks for a sign that all so far has been read, in both of the ways that clients know. Gives the beat's number. */
  beat(): number {
    this.beats++
    this.send(HEARTBEAT)
    if (this.isOpen) this.socket.ping(`${this.beats}`)
    return this.beats
  }

  hasRead(beat: number): boolean {
    return this.confirmed >= beat
  }

  close(code: number, reason = ''): void {
    if (!this.isOpen) return
    hangUp(this.socket, code, reason)
  }

  private confirm(beat: number): void {
    if (!(beat > this.confirmed && beat <= this.beats)) return
    this.confirmed = beat
    this.listener.onConfirmed()
  }

  private keepAlive(lastBeat: number): () => void {
    return this.clock.after(HEARTBEAT_MS, () => {
      if (this.hasRead(lastBeat)) this.cancelTimer = this.keepAlive(this.beat())
      else this.socket.terminate()
    })
  }
}
