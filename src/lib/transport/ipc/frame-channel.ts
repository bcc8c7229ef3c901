import type {Duplex} from 'node:stream'
import {frameLine, LineWriter, type OnFrame, readLines, splitFrame} from '../../support/lines.js'

/** The descriptor of a child's socket to the primary. Node's own IPC channel, on 3, is left to `node:cluster`. */
export const CHANNEL_FD = 4
/** Any byte on this descriptor says that the child is alive, though too busy to use its socket. */
export const PULSE_FD = 5
const MAX_UNSENT_CHARACTERS = 32 * 2 ** 20

/**
 * Frames in both directions over a socket. A frame's `type` begins with its host's prefix, its `tag` is a request number,
 * address or key, and its `body` is JSON or empty.
 */
export class FrameChannel {
  private readonly writer: LineWriter

  constructor(socket: Duplex, onFrame: OnFrame) {
    this.writer = new LineWriter(socket)
    readLines(socket, (lines) => {
      for (const line of lines) splitFrame(line, onFrame)
    })
    // A write fails only when the other end has died, which is noticed by its exit.
    socket.on('error', () => {})
  }

  /** True while the other end is too far behind to be sent anything that can be refused or dropped. */
  get isCongested(): boolean {
    return this.writer.backlog > MAX_UNSENT_CHARACTERS
  }

  send(type: string, tag = '', body = ''): void {
    this.writer.write(frameLine(type, tag, body))
  }
}
