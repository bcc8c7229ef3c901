import type {CallerResponse, Chunk} from '../engine/host.js'
import type {BinaryData} from '../workflow/items.js'
import type {Totals} from './cache.js'
import type {Message, PubSub} from './pubsub.js'

/** Of a stream's caller: it is ready for the next piece, has yet to read this one, or will take no more. */
export type StreamState = 'ready' | 'full' | 'closed'

/** What processes tell each other. Each is only a hint: whatever is lost is found again in the database. */
export type RuntimeMessage =
  | {type: 'revision-changed'}
  | {type: 'respond-to-webhook'; callId: number; response: CallerResponse}
  /** Some of a stream's text, which need not end with a whole line. It is repeated until `stream-state` answers it. */
  | {type: 'stream-piece'; sender: string; callId: number; sequence: number; text: string; isLast: boolean}
  | {type: 'stream-state'; holder: string; callId: number; sequence: number; state: StreamState}
  /** `response` is for a caller that has had none; `failure` is what a stream is told. */
  | {type: 'job-finished'; callId: number; response: CallerResponse; failure?: Chunk}
  /** A tool's result as text, or with another status than 200 the `message` of its failure. */
  | {type: 'mcp-response'; callId: number; response: CallerResponse}
  /** For the process that holds the stream of an MCP session. */
  | {type: 'mcp-stream-reply'; sessionId: string; reply: string | BinaryData}
  /** A worker has no room for more of this workflow's jobs, and will queue them again itself. */
  | {type: 'jobs-set-aside'; workflowId: string}
  | {type: 'abort-job'; executionId: string}
  /** Asks an execution's owner to keep a journal of it. */
  | {type: 'watch-job'; executionId: string}
  | {type: 'execution-progressed'; executionId: string}
  /** Any older socket of this execution's chat is to close. */
  | {type: 'chat-socket-opened'; executionId: string; openedAt: number}
  /** Asks the other processes to leave a workflow's static data alone for a while. */
  | {type: 'static-data-wanted'; sender: string; workflowId: string; ms: number}
  /** What a process has counted for `/metrics`, where no cache is shared. */
  | {type: 'counted'; amounts: Totals}

export type MessageOf<Type> = Extract<RuntimeMessage, {type: Type}>

/** The job messages, written once on top of pub/sub. */
export class Messages {
  private readonly listeners = new Map<string, Set<(message: never) => void>>()

  constructor(
    private readonly pubsub: PubSub,
    readonly processId: string,
  ) {
    pubsub.subscribe((message) => this.deliver(message))
  }

  /** Gives the function that stops listening. */
  on<Type extends RuntimeMessage['type']>(type: Type, listener: (message: MessageOf<Type>) => void): () => void {
    const listeners = this.listeners.get(type) ?? new Set()
    this.listeners.set(type, listeners.add(listener))
    return () => void listeners.delete(listener)
  }

  broadcast(message: RuntimeMessage): void {
    this.pubsub.publish(message)
  }

  send(processId: string, message: RuntimeMessage): void {
    if (this.isSelf(processId)) this.deliver(message)
    else this.pubsub.publish(message, processId)
  }

  isSelf(processId: string): boolean {
    return processId === this.processId
  }

  private deliver(message: Message): void {
    for (const listener of this.listeners.get(message.type) ?? []) listener(message as never)
  }
}
