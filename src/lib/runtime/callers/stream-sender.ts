import type {Chunk} from '../../engine/host.js'
import type {CallerAddress} from '../../store/execution-row.js'
import {type Deferred, deferred, type MaybePromise, within} from '../../support/async.js'
import type {Messages, StreamState} from '../../transport/messages.js'
import {errorChunk, lineOf} from './replies.js'

/** One piece is under way at a time, so a stream asks no more than this of a transport, or of the process that holds it. */
const PIECE_LENGTH = 128 * 1024
/** With more pieces than this in line, a node is asked to wait. */
const PIECES_AHEAD = 2
/** For a node that does not wait when it is asked to. */
const MAX_PIECES = 512
const REPEAT_MS = 1000
/** For how many seconds either end of a stream bears the other's silence. */
export const STREAM_PATIENCE = 15

/**
 * Sends an execution's chunks to the process that holds its caller, no faster than the caller reads. Messages may be
 * lost, so each piece of the text is numbered, and repeated until it is confirmed.
 */
export class StreamSender {
  private readonly pieces: string[] = []
  private sequence = 0
  private sending: Promise<void> | undefined
  private room: Deferred<void> | undefined
  private hasOverflowed = false
  private hasEnded = false
  private isClosed = false

  constructor(
    private readonly address: CallerAddress,
    private readonly messages: Messages,
  ) {}

  /** Gives a promise while the caller is behind. With the caller gone, chunks are dropped and the execution goes on. */
  send(chunk: Chunk): MaybePromise<void> {
    if (this.isClosed || this.hasEnded) return
    this.hasOverflowed ||= this.pieces.length > MAX_PIECES
    if (this.hasOverflowed) return
    this.enqueue(lineOf(chunk))
    if (this.pieces.length <= PIECES_AHEAD) return
    this.room ??= deferred()
    return this.room.promise
  }

  /** Resolves when the holder has all of the stream, or is given up on. */
  async end(failure: Chunk | undefined): Promise<void> {
    if (this.isClosed) return
    const overflow = this.hasOverflowed
      ? errorChunk('The response was cut short, as it was read too slowly')
      : undefined
    const last = failure ?? overflow
    this.hasEnded = true
    this.enqueue(last ? lineOf(last) : '')
    await this.sending
  }

  private enqueue(line: string): void {
    let text = (this.pieces.pop() ?? '') + line
    while (text.length > PIECE_LENGTH) {
      // Half of a surrogate pair cannot be written as UTF-8.
      const length = (text.codePointAt(PIECE_LENGTH - 1) as number) > 0xffff ? PIECE_LENGTH - 1 : PIECE_LENGTH
      this.pieces.push(text.slice(0, length))
      text = text.slice(length)
    }
    this.pieces.push(text)
    this.sending ??= Promise.resolve().then(() => this.sendAll())
  }

  private async sendAll(): Promise<void> {
    for (let text = this.pieces.shift(); text !== undefined; text = this.pieces.shift()) {
      this.isClosed = !(await this.deliver(text, this.hasEnded && this.pieces.length === 0))
      if (this.isClosed) this.pieces.length = 0
      if (this.pieces.length > PIECES_AHEAD) continue
      this.room?.resolve()
      this.room = undefined
    }
    this.sending = undefined
  }

  /** Resolves when the caller is ready for the next piece, or to false if it will take no more. */
  private async deliver(piece: string, isLast: boolean): Promise<boolean> {
    const {messages} = this
    const {processId: holder, callId} = this.address
    const sequence = this.sequence++
    const outcome = deferred<StreamState>()
    let text = piece
    let silences = 0
    const stopListening = messages.on('stream-state', (told) => {
      if (told.callId !== callId || told.holder !== holder || told.sequence !== sequence) return
      if (told.state !== 'full') return outcome.resolve(told.state)
      // The holder has the text, so from now on a repeat only asks whether it is still there.
      text = ''
      silences = 0
    })
    try {
      while (silences++ < STREAM_PATIENCE) {
        messages.send(holder, {type: 'stream-piece', sender: messages.processId, callId, sequence, text, isLast})
        const state = await within(REPEAT_MS, outcome.promise)
        if (state) return state === 'ready'
      }
      return false
    } finally {
      stopListening()
    }
  }
}
