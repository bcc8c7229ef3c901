import type {Duplex} from 'node:stream'

/** The descriptor of a child's socket to the primary. Node's own IPC channel, on 3, is left to `node:cluster`. */
export const CHANNEL_FD = 4
/** Any byte on this descriptor says that the child is alive, though too busy to use its socket. */
export const PULSE_FD = 5
const MAX_UNSENT_CHARACTERS = 32 * 2 ** 20

/** `type` begins with its host's prefix, `tag` is a request number, address or key, and `body` is JSON or empty. */
export type OnFrame = (type: string, tag: string, body: string) => void

/**
 * Frames over a socket, one a line, with one write for each turn of the event loop. JSON holds no raw tab or newline, so
 * nothing is escaped twice, and the primary passes a body on without parsing it.
 */
export class FrameChannel {
  private unsent = ''
  private incomplete = ''

  constructor(
    private readonly socket: Duplex,
    private readonly onFrame: OnFrame,
  ) {
    socket.setEncoding('utf8').on('data', this.receive)
    // A write fails only when the other end has died, which is noticed by its exit.
    socket.on('error', () => {})
  }

  /** True while the other end is too far behind to be sent anything that can be refused or dropped. */
  get isCongested(): boolean {
    return this.socket.writableLength + this.unsent.length > MAX_UNSENT_CHARACTERS
  }

  send(type: string, tag = '', body = ''): void {
    if (!this.unsent) setImmediate(this.flush)
    this.unsent += `${type}\t${tag}\t${body}\n`
  }

  private readonly flush = (): void => {
    if (this.socket.writable) this.socket.write(this.unsent)
    this.unsent = ''
  }

  private readonly receive = (chunk: string): void => {
    const lines = chunk.split('\n')
    lines[0] = this.incomplete + lines[0]
    this.incomplete = lines.pop() ?? ''
    for (const line of lines) {
      const typeEnd = line.indexOf('\t')
      const tagEnd = line.indexOf('\t', typeEnd + 1)
      this.onFrame(line.slice(0, typeEnd), line.slice(typeEnd + 1, tagEnd), line.slice(tagEnd + 1))
    }
  }
}
