// What a role and its package host say to each other.

import type {IncomingHttpHeaders} from 'node:http'
import type {NodeSettings} from '../config/nodes.js'
import type {AnswerLink} from '../engine/answer-links.js'
import type {CallerResponse, Chunk, CredentialUse, Effect, FileDescription, TraceHeaders} from '../engine/host.js'
import type {LaneCall} from '../engine/lanes.js'
import type {Memories} from '../engine/memories.js'
import type {RequestBody} from '../engine/trigger.js'
import type {Snapshot} from '../expressions/snapshot.js'
import type {ChatMessage} from '../nodes/packages.js'
import type {Json, JsonObject} from '../support/json.js'
import type {LogLevel} from '../support/log.js'
import type {WorkflowDefinition, WorkflowNode} from '../workflow/definition.js'
import type {Transcript} from '../workflow/evidence.js'
import type {BinaryData, ExecutionMode, Item, RunError, Source, ToolCall} from '../workflow/items.js'
import type {Method} from './call-channel.js'

/** Stands for a parameter's value that is no JSON. No JSON holds a `Map`, so no data can pass for one. */
export type Special = Map<'failure', RunError> | Map<'dateTime', {readonly iso: string; readonly zone: string}>

/** All that a node can ask for without waiting. */
export interface CallFacts {
  /** What the references in `inputs`, `parameters` and `snapshot` stand for, if they have any. */
  readonly texts?: readonly string[]
  /** Its parameters have their defaults, and their expressions as they were written. */
  readonly node: WorkflowNode
  /** The type of its class: the node's own, without `Tool`. */
  readonly type: string
  readonly workflow: WorkflowDefinition & {readonly id: string; readonly active: boolean}
  readonly executionId: string
  readonly mode: ExecutionMode
  readonly publicUrl: string
  readonly isStreaming: boolean
  readonly traceHeaders?: TraceHeaders
  readonly inputs: readonly (readonly Item[] | null)[]
  readonly source: readonly (Source | null)[]
  /** Evaluated, for each item, with a `Special` for what JSON cannot hold. */
  readonly parameters: readonly JsonObject[]
  /** What the expressions that the node evaluates itself can see. */
  readonly snapshot: Snapshot
  readonly memory: Memory
  /** By the name of each of the node's webhooks. */
  readonly webhookUrls: Readonly<Record<string, string>>
  /** By type, those of its credentials that were at hand. Each serves the first read, which then needs no message. */
  readonly credentials?: Record<string, JsonObject | undefined>
  /** For a node that may wait for a person's answer. */
  readonly answerLink?: AnswerLink
}

/** What differs for a sub-node from the facts of its root. The snapshot lacks the input, which is the root's. */
export type SubNodeFacts = Pick<CallFacts, 'node' | 'type' | 'parameters' | 'snapshot'> & {
  /** Set where baton has the node itself, so that its class only describes the tool. */
  readonly isBuiltIn: boolean
}

/** A node that the engine runs when a model calls it. */
export interface ToolFacts {
  readonly name: string
  readonly description: string
  readonly inputSchema: JsonObject
  readonly parameters: JsonObject
  /** Set on one that asks a person before the tools beneath it run. */
  readonly isApproval: boolean
}

/** What a root may return in the place of items, after n8n's `EngineRequest`. */
export interface ActionRequest extends JsonObject {
  actions: (JsonObject & {nodeName: string; type: string; id: string; input: JsonObject; metadata?: JsonObject})[]
  metadata?: JsonObject
}

export type Action = ActionRequest['actions'][number]

export interface ActionResult {
  readonly action: Action
  /** As much of n8n's `ITaskData` as tells the result. A failure is one too, for the model to hear of. */
  readonly data: {
    readonly executionStatus: string
    readonly source: []
    readonly data: Record<string, (readonly Item[])[]>
  }
}

/** What it is given when it runs again. */
export interface ActionResponse {
  readonly actionResponses: readonly ActionResult[]
  readonly metadata?: JsonObject
}

/** Where a root stands as it makes a call. */
export interface Standing {
  /** The item that it is working on. */
  readonly itemIndex: number
  /** The same for the items that it works on together. */
  readonly batch: number
  /** Set within a call that is saved as a whole, such as a tool's. */
  readonly isWithinEffect: boolean
}

/** A sub-workflow that a hosted node runs: a stored one by `id`, or the one that `code` defines. */
export interface WorkflowCall {
  readonly id?: string
  readonly code?: Json
  /** As JSON text. */
  readonly items: string
  readonly awaited: boolean
  /** Set where the node's calls may come in another order, so that its saved result is found by what it asks. */
  readonly isKeyed: boolean
  readonly standing: Standing
}

export interface WorkflowResult {
  readonly executionId: string
  readonly data: Item[][]
}

/** A run of a sub-node within the host. */
export interface SubNodeRun {
  readonly node: string
  readonly kind: string
  readonly itemIndex: number
  readonly executionTime: number
  /** As JSON text, by input. A sub-node that could not be set up has been asked nothing. */
  readonly input?: string
  /** As JSON text, by output. */
  readonly output?: string
  readonly error?: RunError
  /** False within an effect: a root that runs again gets its saved result, and makes no such run. */
  readonly recurs: boolean
}

/** What a node changes in place. */
export interface Memory {
  readonly staticData: JsonObject
  readonly customData: Record<string, string>
  readonly state: JsonObject
}

/** As JSON text: a node may put out dates and instances of classes, and an item holds only what those serialize to. */
export interface Report {
  /** What the references in `outputs` stand for, if it has any. */
  readonly texts?: readonly string[]
  /** The items of each output, if there are any. */
  readonly outputs?: string
  readonly memory: string
}

export interface ExecuteReport extends Report {
  /** An `ActionRequest` as JSON text. */
  readonly request?: string
  /** Set by a node that puts its execution to wait, in epoch milliseconds. */
  readonly waitTill?: number
  /** Set by a vendor's own node, which asks its model without a sub-node. */
  readonly tokenUsage?: {readonly inputTokens: number; readonly outputTokens: number}
}

type Pieces = {readonly next: Method<void, Buffer | undefined>}

export type WantedCredential = CredentialUse & {
  readonly type: string
  /** The sub-node that asks, if it is not the called node itself. */
  readonly subNode?: string
}

export type MemoryServices = {
  readonly [Name in keyof Memories]: Method<Parameters<Memories[Name]>[0], Awaited<ReturnType<Memories[Name]>>>
}

export type MemoryUse = {readonly kind: 'load'} | ({readonly kind: 'add'} & ChatMessage)

/** What a node can ask of the process that called it. */
export type NodeServices = MemoryServices & {
  /** For a call whose result cannot be saved. */
  readonly beginEffect: Method<Effect, void>
  /** Gives the JSON of the call's saved result. Without one it begins the call, and gives a number for `endCall`. */
  readonly openCall: Method<Effect, string | number>
  /** With the JSON of its result, unless it failed. It takes effect on arrival, so nobody need await it. */
  readonly endCall: Method<{readonly number: number; readonly result?: string}, void>
  readonly noteFailedRequest: Method<Transcript, void>
  readonly log: Method<{readonly level: Exclude<LogLevel, 'silent'>; readonly message: string}, void>
  /** Resolves when the execution's caller is ready for the next. */
  readonly sendChunk: Method<Pick<Chunk, 'type' | 'content'> & {readonly itemIndex: number}, void>
  readonly credential: Method<WantedCredential, JsonObject>
  /** `change` is called under the credential's lock, and gives nothing to leave it as it is. */
  readonly updateCredential: Method<
    WantedCredential,
    JsonObject,
    {readonly change: Method<JsonObject, JsonObject | undefined>}
  >
  readonly writeFile: Method<FileDescription, BinaryData, Pieces>
  readonly readFile: Method<BinaryData, void, {readonly piece: Method<Buffer, void>}>
}

/** What a node can ask about the nodes beneath it, which it knows by name. */
export type SubNodeServices = {
  readonly describeSubNode: Method<string, SubNodeFacts>
  readonly describeTool: Method<string, ToolFacts>
  /** Gives what the model is to be told. */
  readonly runTool: Method<Omit<ToolCall, 'style'> & {readonly node: string; readonly standing: Standing}, string>
  readonly runWorkflow: Method<WorkflowCall, WorkflowResult>
  readonly noteRun: Method<SubNodeRun, void>
  /**
   * Gives the JSON of the call's saved result. Without one it calls `make`, which gives that JSON, and gives nothing.
   * `isAnswer` marks a model's answer, which is taken back if the root then fails.
   */
  readonly performInLane: Method<
    LaneCall & Standing & {readonly isAnswer: boolean},
    string | undefined,
    {readonly make: Method<void, string, {readonly raise: Method<Effect, void>}>}
  >
}

export interface IncomingRequest {
  readonly webhook: string
  readonly method: string
  readonly url: string
  readonly ip: string
  readonly headers: IncomingHttpHeaders
  readonly params: Record<string, string>
  readonly query: JsonObject
  readonly body: RequestBody
}

export interface WebhookReport extends Report {
  /** What the node wrote to the response itself. */
  readonly response?: CallerResponse
  /** What it left for baton to answer. */
  readonly answer?: Json
}

/** A request of the HTTP Request node, in the shape that a credential type's rules work on. */
export interface PlainRequest {
  readonly method: string
  readonly url: string
  readonly headers: Readonly<Record<string, unknown>>
  readonly qs: Readonly<Record<string, unknown>>
  readonly body?: unknown
  readonly auth?: {readonly username?: string; readonly password?: string}
  readonly skipSslCertificateValidation?: boolean
}

export type ListenerServices = NodeServices & {
  readonly listening: Method<void, void>
  /** Resolves once the execution is committed; with `awaitsEnd`, once it has ended, and says whether it succeeded. */
  readonly emit: Method<Report & {readonly key?: string; readonly awaitsEnd: boolean}, boolean>
  readonly emitFailure: Method<RunError, void>
}

export type HostMethods = {
  readonly configure: Method<NodeSettings, void>
  readonly ping: Method<void, void>
  /** As JSON text, which leaves out their functions. */
  readonly describe: Method<string, string>
  readonly execute: Method<
    CallFacts & {readonly response?: ActionResponse},
    ExecuteReport,
    NodeServices & SubNodeServices
  >
  readonly poll: Method<CallFacts, Report, NodeServices>
  /** Lasts until it is aborted, or the node gives up. */
  readonly listen: Method<CallFacts, Report, ListenerServices>
  readonly hook: Method<
    CallFacts & {readonly webhook: string; readonly wish: 'register' | 'unregister'},
    Report,
    NodeServices
  >
  readonly webhook: Method<
    CallFacts & {readonly request: IncomingRequest},
    WebhookReport,
    NodeServices & SubNodeServices
  >
  /** The facts are those of a memory node. A load gives its messages as JSON text. */
  readonly useMemory: Method<CallFacts & {readonly use: MemoryUse}, string, NodeServices & SubNodeServices>
  /** `attempt` sends the request and gives its status. It is called again if the credential has been renewed. */
  readonly authenticate: Method<
    CallFacts & {readonly credentialType: string; readonly itemIndex: number; readonly request: PlainRequest},
    void,
    NodeServices & {readonly attempt: Method<PlainRequest, number>}
  >
}
