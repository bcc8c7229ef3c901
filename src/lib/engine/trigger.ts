import type {IncomingHttpHeaders} from 'node:http'
import type {HttpSettings} from '../config/http.js'
import type {Sandbox} from '../expressions/sandbox.js'
import type {Scope} from '../expressions/scope.js'
import type {MaybePromise} from '../support/async.js'
import type {Json, JsonObject} from '../support/json.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Graph} from '../workflow/graph.js'
import type {BinaryData, Item, RunError} from '../workflow/items.js'
import type {CallerResponse, Credentials, Files} from './host.js'
import type {Memories} from './memories.js'
import type {ConnectedTool, ToolAnswer, ToolOffer} from './tool.js'

/** An address at which a node takes calls. */
export interface Endpoint {
  readonly base: 'webhook' | 'form' | 'mcp'
  readonly method: string
  /** Without slashes around it. A segment that starts with a colon matches anything. */
  readonly path: string
  /** For CORS: `*`, or origins separated by commas. */
  readonly allowedOrigins?: string
  /** Set where a browser may not call for a page of another site at all. */
  readonly refusesOtherSites?: boolean
}

export interface RequestBody {
  /** Left out when there is no body, or it is of no type that is parsed. */
  readonly json?: Json
  /** The parts of a multipart body that are files, in order. */
  readonly files: readonly {readonly field: string; readonly binary: BinaryData}[]
  /** The body as a file: when it was asked for, or when it is of no type that is parsed. */
  readonly raw?: BinaryData
}

export interface Call {
  readonly method: string
  /** The public URL of the endpoint, without a query. */
  readonly url: string
  readonly headers: IncomingHttpHeaders
  readonly params: Record<string, string>
  readonly query: JsonObject
  /** The query as it was sent, without its question mark. */
  readonly search: string
  readonly ip: string
  /**
   * Reads the body, once. Authenticate first: a refused caller should cost no memory or disk. With `raw: 'also'` a
   * parsed body is given as a file too, and with `raw: 'only'` it is not parsed.
   */
  body(options?: {readonly raw?: 'also' | 'only'}): Promise<RequestBody>
}

/** What a trigger is given outside any execution. */
export interface TriggerContext {
  readonly node: WorkflowNode
  readonly timezone: string
  readonly scope: Scope
  readonly credentials: Credentials
  readonly files: Files
  readonly memories: Memories
  readonly sandbox: Sandbox
  /** The node's parameters with their expressions evaluated, `$json` being `json`. They are not yet validated. */
  parameters(json?: JsonObject): MaybePromise<JsonObject>
  /** The workflow's static data, to be changed in place. Changes are committed with the execution that follows. */
  staticData(): Promise<JsonObject>
}

/** Names a call that must count once, however often it is sent. */
export interface Receipt {
  readonly id: string
  /** Of what it says, to tell a repeat from another call under the same id. */
  readonly digest: string
}

/** A call that was taken under some receipt's id. If it said the same, this is what it was answered. */
export type EarlierCall =
  {readonly isSame: false} | {readonly isSame: true; readonly executionId: string; readonly response: CallerResponse}

export interface CallContext extends TriggerContext {
  readonly call: Call
  readonly graph: Graph
  tools(): readonly ConnectedTool[]
  readonly settings: HttpSettings
  /** For a node that waits: tells this pause from every other of its execution. */
  readonly pause?: number
  recall(receipt: Receipt): Promise<EarlierCall | undefined>
  /** Sends the caller on to where this execution's form goes on. */
  onward(executionId: string): CallerResponse
  /** Evaluates a parameter that the node keeps verbatim. */
  evaluate(expression: string, json: JsonObject): Promise<unknown>
}

/** How the caller of a workflow gets its answer. */
export type ReplyPlan =
  | {readonly mode: 'onReceived'; readonly response: CallerResponse}
  | {readonly mode: 'responseNode' | 'streaming' | 'chatSocket'}
  | {readonly mode: 'tool'; readonly answer: ToolAnswer}
  | {
      readonly mode: 'lastNode'
      readonly status: number
      readonly headers: CallerResponse['headers']
      readonly data: 'firstEntryJson' | 'allEntries' | 'firstEntryBinary' | 'noData'
      /** The field of the first item, or the name of its file, that is the whole answer. */
      readonly property?: string
      readonly contentType?: string
    }

/** An answer that names the execution, and is given as soon as that is stored. */
export interface OnwardReply {
  readonly mode: 'onward'
  responseFor(executionId: string): CallerResponse
}

/** What a node makes of a call: an answer with no run, such as a refusal or a page, or the items that start one. */
export type Reception =
  | {readonly kind: 'answer'; readonly response: CallerResponse}
  | {
      readonly kind: 'run'
      readonly items: Item[][]
      readonly reply: ReplyPlan | OnwardReply
      /** Whether its chunks are kept for a while, for a client that loses its connection. */
      readonly isRecorded?: boolean
      /** Of calls that race with one id, one runs. A trigger is given the others again, and must `recall` the first. */
      readonly receipt?: Receipt
      /** Has the last word on whatever the caller is answered from here on, in the process that holds it. */
      readonly present?: (response: CallerResponse) => CallerResponse
    }

export interface Schedule {
  /** The first tick after `time`, in epoch milliseconds, or `undefined` when there are no more. */
  next(time: number): number | undefined
  item(tick: number): Item
  /** Left out for the default, which skips a tick that is more than a minute late. */
  readonly misfire?: Misfire
}

/** What becomes of ticks that could not be started on time. */
export interface Misfire {
  /** How late a tick may be before it counts as missed, if not the default. */
  readonly graceMs?: number
  /** Series of ticks, of each of which the latest runs however late it is. Together they are all ticks, or none. */
  readonly caughtUp: readonly Schedule['next'][]
}

/** Tells an outside service where to call, and takes that back. Either may be repeated. */
export interface Registrar {
  register(context: TriggerContext, signal: AbortSignal): Promise<void>
  unregister(context: TriggerContext, signal: AbortSignal): Promise<void>
}

/** Takes what a listening trigger hears. */
export interface Listener {
  ready(): void
  /** Resolves once the execution is committed; with `awaitsEnd`, once it has ended, and says whether it succeeded. */
  emit(items: Item[][], options: {readonly key?: string; readonly awaitsEnd: boolean}): Promise<boolean>
  /** Records a failure after which the trigger goes on. */
  fail(error: RunError): Promise<void>
}

/** A workflow is published, or published anew, or found published by a new leader. */
export type PublishingEvent = 'activate' | 'update' | 'init'

/** What makes a node the start of an execution. */
export type Trigger =
  | {readonly kind: 'manual' | 'error' | 'evaluation'}
  /** `itemFor` gives nothing for an event that the node does not listen to. */
  | {
      readonly kind: 'publishing'
      itemFor(node: WorkflowNode, event: PublishingEvent, workflowId: string, time: number): Item | undefined
    }
  /** A caller gets the items of the last node's last run, unless `returnsAllRuns` says otherwise. */
  | {readonly kind: 'subWorkflow'; returnsAllRuns(node: WorkflowNode): boolean}
  | {
      readonly kind: 'call'
      /** Set where a chat run starts. */
      readonly isChat?: boolean
      /** What an operator's input becomes when the workflow is started without a call. By default, it stays as it is. */
      itemFor?(json: JsonObject): Item
      endpoints(node: WorkflowNode, parameters: JsonObject, workflowId: string): Endpoint[]
      readonly registration?: Registrar
      /** Set where `receive` may reach the outside world, so that it must run only once for a call. */
      readonly callsOut?: boolean
      receive(context: CallContext): Promise<Reception | ToolOffer>
    }
  | {readonly kind: 'schedule'; schedule(node: WorkflowNode, parameters: JsonObject, timezone: string): Schedule}
  | {
      readonly kind: 'poll'
      ticks(node: WorkflowNode, parameters: JsonObject, timezone: string): Schedule['next']
      /** Gives what is new, by output. */
      poll(context: TriggerContext, signal: AbortSignal): Promise<Item[][] | undefined>
    }
  /** Listens until `signal` aborts. If it rejects, it is started again. */
  | {readonly kind: 'listen'; listen(context: TriggerContext, listener: Listener, signal: AbortSignal): Promise<void>}

/** What lets a node that paused for a call be resumed by one. */
export interface Resumable {
  /** Set by a node that leaves `parameters` in its state when it pauses. Calls get those, and evaluate nothing. */
  readonly keepsParameters?: boolean
  /** Where the node listens; `path` is what follows the execution's id. */
  endpoints(node: WorkflowNode, parameters: JsonObject): ResumeEndpoint[]
  receive(context: CallContext): Promise<Reception>
  /** What an operator's input becomes when the execution is resumed without a call. A form has its own rules. */
  itemFor?(node: WorkflowNode, json: JsonObject): Item
}

export type ResumeEndpoint = Endpoint & {readonly base: 'webhook' | 'form'}
