import type {CallerResponse, Chunk} from '../../engine/host.js'
import {jsonResponse} from '../../engine/responses.js'
import type {ReplyPlan} from '../../engine/trigger.js'
import type {Database} from '../../store/database.js'
import {type CallerAddress, type ExecutionRow, isFinal} from '../../store/execution-row.js'
import type {FileStore} from '../../store/file-store.js'
import {findMany} from '../../store/queries/executions.js'
import {parseOrUndefined} from '../../store/sql.js'
import type {MaybePromise} from '../../support/async.js'
import {Roster} from '../../support/roster.js'
import type {MessageOf, Messages, StreamState} from '../../transport/messages.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import {failing, type LastAnswer} from './replies.js'
import {STREAM_PATIENCE} from './stream-sender.js'

/** A connection that is waiting for an execution. It gets text, if it streams, and then exactly one answer. */
export interface CallerConnection {
  /** Settles once the caller is ready for more, and says whether it is still there. */
  write?(text: string): Promise<boolean>
  /** Settles once it has no more use for the response's file. It never rejects. */
  answer(response: CallerResponse, failure?: Chunk): MaybePromise<void>
}

export interface Hold {
  readonly address: CallerAddress
  /** Set it once the execution is admitted. */
  executionId?: string
  /** For a caller that has hung up, or whose execution was not admitted. */
  release(): void
}

interface Held extends Hold {
  readonly connection: CallerConnection
  /** How many polls have passed over it; from the first that found its execution gone, how many more to wait. */
  polls: number
  patience?: number
  /** Of a stream: the last piece that was written, and what has come of it. */
  piece?: {readonly sequence: number; state: StreamState}
}

/** Rounds in which a reply that is on its way may still overtake the poll. */
const PATIENCE = 2

/** The callers that this process holds. Their rows are polled too, so a lost reply is a late answer and never a hang. */
export class HeldCallers {
  private readonly held = new Roster<number, Held>()
  private lastCallId = 0

  constructor(
    private readonly database: Database,
    private readonly storedRuns: StoredRuns,
    private readonly messages: Messages,
    private readonly fileStore: FileStore,
  ) {
    messages.on('respond-to-webhook', ({callId, response}) => this.answer(callId, {response}))
    messages.on('stream-piece', (piece) => void this.pass(piece))
    messages.on('mcp-response', ({callId, response}) => this.answer(callId, {response}))
    messages.on('job-finished', (message) => this.answer(message.callId, message))
  }

  get count(): number {
    return this.held.size
  }

  hold(reply: ReplyPlan, connection: CallerConnection): Hold {
    const callId = ++this.lastCallId
    const address = {processId: this.messages.processId, callId, reply}
    const held: Held = {
      address,
      executionId: undefined,
      connection,
      polls: 0,
      release: () => this.held.delete(callId),
    }
    this.held.set(callId, held)
    return held
  }

  async poll(): Promise<void> {
    const slow = [...this.held.values()].filter((held) => held.executionId && held.polls++ > 0)
    if (slow.length === 0) return
    const rows = await this.database.read(() => findMany(slow.map(({executionId}) => executionId as string)))
    const rowsById = new Map(rows.map((row) => [row.id, row]))
    for (const held of slow) {
      if (isAwaitedBy(rowsById.get(held.executionId as string), held.address)) continue
      // The end of a stream is still being sent after its execution's.
      held.patience ??= (held.address.reply.mode === 'streaming' ? STREAM_PATIENCE : PATIENCE) + 1
      held.patience--
      if (held.patience <= 0) this.answer(held.address.callId, await this.lateAnswer(held))
    }
  }

  /** For a process that must exit before the executions of its callers have ended. */
  turnAway(): void {
    for (const [callId, {executionId, address}] of this.held) {
      const message = `The server is shutting down before execution ${executionId} has answered`
      this.answer(callId, failing(address.reply, 503, message))
    }
  }

  private async lateAnswer({executionId = '', address: {reply}}: Held): Promise<LastAnswer> {
    const {response, failure} = (await this.storedRuns.read('answer', executionId, reply))?.result ?? {}
    if (response) return {response, failure}
    return failing(reply, 500, `The answer of execution ${executionId} was lost on its way`)
  }

  /** Only a stream's last piece ends it well. Whatever else ends it says why, or cuts it off. */
  private async pass({sender, callId, sequence, text, isLast}: MessageOf<'stream-piece'>): Promise<void> {
    const {messages} = this
    const tell = (state: StreamState): void =>
      messages.send(sender, {type: 'stream-state', holder: messages.processId, callId, sequence, state})
    const held = this.held.get(callId)
    if (!held) return tell('closed')
    held.patience = undefined
    if (held.piece && sequence <= held.piece.sequence) return tell(held.piece.state)
    const piece: Held['piece'] = {sequence, state: 'full'}
    held.piece = piece
    const writing = held.connection.write?.(text)
    if (isLast) this.answer(callId, {response: jsonResponse(200, undefined)})
    piece.state = !isLast && (await writing) ? 'ready' : 'closed'
    if (piece.state === 'closed') held.release()
    tell(piece.state)
  }

  private answer(callId: number, {response, failure}: LastAnswer): void {
    const held = this.held.get(callId)
    this.held.delete(callId)
    const answering = held?.connection.answer(response, failure)
    const fileId = response.isSpooled && typeof response.body === 'object' && response.body.id
    if (fileId) void Promise.resolve(answering).then(() => this.fileStore.release(fileId))
  }
}

function isAwaitedBy(row: ExecutionRow | undefined, {processId, callId}: CallerAddress): boolean {
  const caller = parseOrUndefined<CallerAddress>(row?.caller)
  // A row that waits keeps its caller only if it was lost in a short Wait, and is to be recovered.
  return row !== undefined && !isFinal(row.status) && caller?.processId === processId && caller.callId === callId
}
