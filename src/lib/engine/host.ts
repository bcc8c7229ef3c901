import type {Readable} from 'node:stream'
import type {NodeSettings} from '../config/nodes.js'
import type {Sandbox} from '../expressions/sandbox.js'
import type {ExecutionFacts, Scope} from '../expressions/scope.js'
import type {MaybePromise} from '../support/async.js'
import type {Clock} from '../support/clock.js'
import type {JsonObject} from '../support/json.js'
import type {Logger} from '../support/log.js'
import type {Resources} from '../support/resources.js'
import type {WorkflowDefinition, WorkflowNode} from '../workflow/definition.js'
import type {Evidence} from '../workflow/evidence.js'
import type {BinaryData, ExecutionLink, Item, NodeRun, RunError} from '../workflow/items.js'
import type {ChatReply} from './chat.js'
import type {Memories} from './memories.js'
import type {Tables} from './tables.js'

export interface FileDescription {
  readonly fileName?: string
  /** Taken from the file's name when it is left out. */
  readonly mimeType?: string
}

/** Binary data, wherever it is kept. */
export interface Files {
  /** Keeps small content inline and streams the rest to the file store. Fills in size, type and extension. */
  write(content: Buffer | Readable, description: FileDescription): Promise<BinaryData>
  read(binary: BinaryData): Promise<Buffer>
  stream(binary: BinaryData): Readable
}

/** What the expressions in a credential's fields are evaluated for. */
export interface CredentialUse {
  /** By default the first. */
  readonly itemIndex?: number
  /** What `$self` shows for the fields that are not stored. */
  readonly defaults?: JsonObject
}

export interface Credentials {
  /** The decrypted fields of the node's credential of this type. Throws, naming the node, when there is none. */
  get(node: WorkflowNode, type: string, use?: CredentialUse): Promise<JsonObject>
  /** Like `get`, but only for one that is at hand and holds no expression. It never throws. */
  peek(node: WorkflowNode, type: string): JsonObject | undefined
  /**
   * Calls `change` with the fields as they are stored now, under a lock that all processes share, and saves what it
   * returns. Returning its argument saves nothing.
   */
  update(
    node: WorkflowNode,
    type: string,
    change: (fields: JsonObject) => Promise<JsonObject>,
    use?: CredentialUse,
  ): Promise<JsonObject>
}

/** Values that a workflow remembers across executions, for Remove Duplicates. `scope` is the workflow's own. */
export interface History {
  /** Remembers the values and says of each whether it was new. Beyond `maxEntries` the oldest are forgotten. */
  add(scope: string, values: readonly string[], maxEntries: number): Promise<boolean[]>
  /** Replaces a high-water mark with what `next` makes of it, atomically, and gives the mark as it was. */
  advance(scope: string, next: (mark: string | undefined) => string | undefined): Promise<string | undefined>
  clear(scope: string): Promise<void>
}

/** An answer to an HTTP caller, as plain JSON so that it can cross processes. */
export interface CallerResponse {
  readonly status: number
  /** With lower-case names. */
  readonly headers: Readonly<Record<string, string | string[]>>
  readonly body?: string | BinaryData
  /** Set on a page that baton itself composed, which needs no sandbox around it. */
  readonly isOwnPage?: boolean
  /** Set when the body is a file that was written only to carry it to another process. */
  readonly isSpooled?: boolean
}

export interface Chunk {
  readonly type: 'begin' | 'item' | 'end' | 'error'
  readonly content?: string
  readonly metadata: {nodeId?: string; nodeName: string; runIndex: number; itemIndex: number; timestamp: number}
}

/** Whoever is holding a connection open for this execution. With nobody there, its methods do nothing. */
export interface Caller {
  readonly isStreaming: boolean
  /** Only the first response counts. */
  respond(response: CallerResponse): MaybePromise<void>
  /** Await it before the next chunk: it gives a promise while the reader is behind, and never rejects. */
  sendChunk(chunk: Chunk): MaybePromise<void>
}

/** One call to the outside world: a request, a query, a mail, a command. */
export interface Effect {
  /** What an operator is told of it, such as `POST https://shop.example/…`. */
  readonly label: string
  /** Whether making it twice does no harm. */
  readonly isRepeatable: boolean
}

/** Where in an execution an effect is made. A node that runs again finds its saved results by this. */
export interface Place {
  /** Names the node's run, and is how the `name` of each of its places begins. */
  readonly nodeRun: string
  readonly name: string
}

/** Keeps the record of an execution's effects. Nodes reach it through `NodeEffects`, which knows their places. */
export interface EffectLog {
  /** What an earlier turn of the execution left as the result at this place. It is given only once. */
  takeSaved(place: Place): {readonly value: unknown} | undefined
  /** Resolves once progress is saved, the claim is confirmed and the effect is noted as begun. Otherwise it throws. */
  begin(place: Place, effect: Effect): Promise<void>
  /** Has the result saved promptly. */
  finish(place: Place, effect: Effect, value: unknown): void
  /** Takes a result back, as if the call had failed. */
  retract(place: Place, effect: Effect): void
  /** An awaited child needs no `begin`, as its own row shows that. It saves its result at `place` by itself. */
  startChild(request: ChildRequest, place?: Place): Promise<ChildResult>
  /** Drops the saved results of a node run that is to start afresh. */
  forget(nodeRun: string): Promise<void>
}

export interface ChildRequest {
  readonly workflow: {readonly id: string} | {readonly definition: WorkflowDefinition}
  readonly items: readonly Item[]
  readonly awaited: boolean
  /** Whether the node makes further calls, so that this result must outlive a pause of the parent. */
  readonly isOneOfMany: boolean
}

export type ChildResult = {readonly link: ExecutionLink} & (
  | {readonly status: 'started' | 'waiting'}
  /** Each item's `pairedItem` points into `ChildRequest.items`. */
  | {readonly status: 'success'; readonly outputs: Item[][]}
  | {readonly status: 'error'; readonly error: RunError}
)

/** The W3C headers that carry a trace on to another service. */
export type TraceHeaders = {readonly traceparent: string; readonly tracestate?: string}

/** All that an execution may ask of the process that holds it. The engine itself does no I/O. */
export interface ExecutionHost {
  readonly execution: ExecutionFacts
  readonly settings: NodeSettings
  readonly clock: Clock
  readonly resources: Resources
  readonly sandbox: Sandbox
  readonly files: Files
  readonly credentials: Credentials
  readonly history: History
  readonly memories: Memories
  readonly caller: Caller
  readonly log: Logger
  /** True once the execution is stopped, has timed out or has lost its claim. Cheaper to read than `signal`. */
  readonly isStopped: boolean
  /** Aborts when `isStopped` turns true. It is made on first read. */
  readonly signal: AbortSignal
  readonly effects: EffectLog
  /** For the requests of the node that is running, if the execution is traced. */
  readonly traceHeaders?: TraceHeaders
  /** The instance's data tables, whose code is loaded on first use. */
  tables(): Promise<Tables>
  /** The loop calls this before it runs a node, whose credentials are evaluated in this scope. */
  nodeStarted?(scope: Scope): void
  /**
   * The loop calls this after it has recorded a node's run, if that left one, and updated the stack. A node that has
   * paused or failed the execution is not done, and will run again if the execution goes on.
   */
  nodeFinished(scope: Scope, run: NodeRun | undefined, isDone: boolean): MaybePromise<void>
  /** The loop calls this after it has recorded the run of a sub-node that its root ran by itself. */
  subNodeRan?(node: string, runIndex: number, run: NodeRun): void
  /** Bounds and masks the evidence of a failure. Without it, none is recorded. */
  maskEvidence?(evidence: Evidence, scope: Scope): Evidence
  /** Sleeps in place. If the process is lost meanwhile, the execution wakes elsewhere with `passThrough`. */
  sleepUntil(time: number): Promise<void>
  /** The workflow's static data (`global`, `node:<name>`), for the running node to change in place. */
  staticData(): Promise<JsonObject>
  /**
   * The loop calls this before it records a node run, with the items of a node that succeeded. It gives false if the
   * node must run again, because the static data that it read has changed since.
   */
  settleStaticData(items: readonly Item[] | undefined): MaybePromise<boolean>
}

/** Why a node pauses its execution. */
export interface Pause {
  readonly for: 'time' | 'call' | 'answer' | 'children'
  /** Epoch milliseconds; left out when there is no limit. */
  readonly till?: number
}

/** How the node at the top of the stack goes on, after a pause or with a result that was committed ahead of its run. */
export type Wake =
  | {readonly kind: 'passThrough'}
  | {readonly kind: 'items'; readonly items: readonly Item[]}
  | {readonly kind: 'runAgain'}
  | {readonly kind: 'reply'; readonly reply: ChatReply}

export type RunOutcome =
  | {readonly status: 'success' | 'canceled'}
  | {readonly status: 'error'; readonly error: RunError}
  | {readonly status: 'waiting'; readonly pause: Pause}
