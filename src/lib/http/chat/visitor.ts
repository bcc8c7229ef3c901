import type {WebSocket} from 'ws'
import {answers, type ChatReply} from '../../engine/chat.js'
import type {Files} from '../../engine/host.js'
import {type ChatPause, type ChatPauseParts, chatPauseOf, replyTo} from '../../runtime/callers/chat-pauses.js'
import type {Database} from '../../store/database.js'
import {type ExecutionRow, isFinal} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import type {Clock} from '../../support/clock.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import {CONTINUE, frameOf, itemOf, parseReply} from './frames.js'
import {CLOSE, Line} from './line.js'

export interface VisitorParts extends ChatPauseParts {
  readonly database: Database
  readonly files: Files
  readonly clock: Clock
  readonly log: Logger
}

/** A message that the client has been sent, and whose pause is not known to be over. */
interface Shown {
  readonly pause: ChatPause
  /** Set for a message that only awaits delivery: the beat that followed it. */
  readonly beat?: number
  isAnswered?: boolean
}

/** One client's socket for one execution. All that it knows comes from the row, so any process can take its place. */
export class Visitor {
  private readonly line: Line
  private shown: Shown | undefined
  /** The epoch of the last wait that was looked at, whether or not it was for the chat. */
  private lastWait = -1
  private lastStep: Promise<void> = Promise.resolve()
  private isLookDue = false
  private hasWarned = false

  constructor(
    readonly executionId: string,
    socket: WebSocket,
    private readonly parts: VisitorParts,
  ) {
    this.line = new Line(socket, parts.clock, {
      onText: (text) => this.hear(text),
      onConfirmed: () => this.noteDelivery(),
    })
    // A client that comes back may reply before it is asked again.
    socket.pause()
    this.look()
    void this.lastStep.then(() => socket.resume())
  }

  /** Whether a row shows anything that the client has not been told. */
  isBehind(row: ExecutionRow | undefined): boolean {
    if (!row || isFinal(row.status)) return true
    return row.status === 'waiting' ? row.epoch > this.lastWait : this.shown !== undefined
  }

  look(): void {
    if (this.isLookDue) return
    this.isLookDue = true
    this.step(() => {
      this.isLookDue = false
      return this.catchUp()
    })
  }

  close(code: number, reason?: string): void {
    this.line.close(code, reason)
  }

  private async catchUp(): Promise<void> {
    const {executionId, parts, line} = this
    if (!line.isOpen) return
    const row = await parts.database.read(() => find(executionId))
    if (!this.isBehind(row)) return
    if (!row || isFinal(row.status)) return line.close(CLOSE.done, row?.status)
    this.moveOn()
    if (row.status !== 'waiting') return
    const pause = await chatPauseOf(executionId, parts)
    this.lastWait = pause?.epoch ?? row.epoch
    if (!pause) return
    line.send(frameOf(pause.message))
    this.shown = {pause, beat: pause.message.awaits === 'delivery' ? line.beat() : undefined}
  }

  private moveOn(): void {
    if (this.shown) this.line.send(CONTINUE)
    this.shown = undefined
  }

  /** A message that went into a dead connection is still there for the client's next one. */
  private noteDelivery(): void {
    const beat = this.shown?.beat
    if (beat !== undefined && this.line.hasRead(beat)) this.answer(() => ({kind: 'delivery', isRead: true}))
  }

  /** A text counts only for the question that stood when it came. */
  private hear(text: string): void {
    const reply = parseReply(text)
    if (typeof reply === 'string') return void this.warnOnce(reply)
    if (!this.shown || !answers({kind: 'text'}, this.shown.pause.message)) return
    this.answer(async () => ({kind: 'text', item: await itemOf(reply, this.parts.files)}))
  }

  /** The widget would show anything that it was sent as a message, so only the log can be told. */
  private warnOnce(problem: string): void {
    if (!this.hasWarned) this.parts.log.warn(`A chat's frame was ignored. ${problem}`, {executionId: this.executionId})
    this.hasWarned = true
  }

  private answer(makeReply: () => ChatReply | Promise<ChatReply>): void {
    const {shown} = this
    if (!shown || shown.isAnswered) return
    shown.isAnswered = true
    this.step(async () => {
      await replyTo(shown.pause, await makeReply(), this.parts)
      if (this.shown === shown) this.moveOn()
    })
  }

  /** Steps take turns. After a failure the client is to come back, and is then told again what stands. */
  private step(work: () => Promise<void>): void {
    const {executionId, parts} = this
    this.lastStep = this.lastStep.then(work).catch((error) => {
      parts.log.warn(`A chat's socket was closed: ${messageOf(error)}`, {executionId})
      this.close(CLOSE.goingAway, 'The server cannot go on just now')
    })
  }
}
