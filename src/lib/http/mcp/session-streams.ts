import {randomUUID} from 'node:crypto'
import type {ServerResponse} from 'node:http'
import type {Files} from '../../engine/host.js'
import {MAX_MESSAGE_LENGTH, textOf} from '../../runtime/callers/relay.js'
import type {Owner} from '../../store/execution-row.js'
import type {FileStore} from '../../store/file-store.js'
import {untilAborted} from '../../support/async.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import {repeat} from '../../support/repeat.js'
import type {Messages} from '../../transport/messages.js'
import {EventStream} from '../event-stream.js'
import {HttpError} from '../refusals.js'
import {type Sessions, STREAM_LEASE_MS} from './sessions.js'

/** For one trigger, in one process. */
const MAX_STREAMS = 1000
/** A reader that is this far behind is cut off, rather than let it fill the process's memory. */
const MAX_UNREAD_BYTES = 64 * 2 ** 20

export interface StreamParts {
  readonly owner: Owner
  readonly log: Logger
  readonly messages: Messages
  readonly files: Files
  readonly fileStore: FileStore
  readonly draining: AbortSignal
}

/** The older transport's streams. A client posts to any process, and its replies come on the stream that one holds. */
export class SessionStreams {
  private readonly held = new Map<string, EventStream>()
  private readonly counts = new Map<string, number>()

  constructor(private readonly parts: StreamParts) {
    parts.messages.on('mcp-stream-reply', ({sessionId, reply}) => {
      const writing = textOf(reply, parts.files).then((text) => this.write(sessionId, text), this.warn)
      const fileId = typeof reply === 'object' && reply.id
      if (fileId) void writing.then(() => parts.fileStore.release(fileId))
    })
  }

  /** Resolves when the stream, and with it the session, has ended. */
  async serve(response: ServerResponse, sessions: Sessions, messagesUrl: string): Promise<void> {
    const {counts} = this
    const count = counts.get(sessions.key) ?? 0
    if (count >= MAX_STREAMS) throw new HttpError(503, `This server already has ${MAX_STREAMS} open event streams`)
    counts.set(sessions.key, count + 1)
    try {
      await this.hold(response, sessions, messagesUrl)
    } finally {
      counts.set(sessions.key, (counts.get(sessions.key) as number) - 1)
    }
  }

  private async hold(response: ServerResponse, sessions: Sessions, messagesUrl: string): Promise<void> {
    const id = randomUUID()
    const hold = (): Promise<void> => sessions.holdStream(id, this.parts.owner.id)
    await hold()
    const stream = new EventStream(response, this.parts.draining)
    this.held.set(id, stream)
    const renewal = repeat(STREAM_LEASE_MS / 3, hold, this.warn)
    // Clients refuse an endpoint on another origin than the one that they called, so this names none.
    await stream.send('endpoint', `${new URL(messagesUrl).pathname}?sessionId=${id}`)
    await untilAborted(stream.signal, new Promise(() => {}))
    this.held.delete(id)
    await renewal.stop()
    await sessions.endStream(id).catch(this.warn)
  }

  async reply(holder: string, sessionId: string, text: string): Promise<void> {
    const {messages, files} = this.parts
    const fits = text.length <= MAX_MESSAGE_LENGTH || messages.isSelf(holder)
    const reply = fits ? text : await files.write(Buffer.from(text), {})
    messages.send(holder, {type: 'mcp-stream-reply', sessionId, reply})
  }

  private write(sessionId: string, text: string): void {
    const stream = this.held.get(sessionId)
    if (stream && stream.unreadBytes > MAX_UNREAD_BYTES) stream.cut()
    else void stream?.send('message', text)
  }

  private readonly warn = (error: unknown): void =>
    this.parts.log.warn(`An MCP stream is in trouble: ${messageOf(error)}`)
}
