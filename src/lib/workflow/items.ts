import type {JsonObject} from '../support/json.js'
import type {ChatPrompt} from './chat-prompt.js'
import type {Evidence} from './evidence.js'
import type {Question} from './question.js'

export interface BinaryData {
  /** The content in base64, unless `id` is set. */
  data: string
  /** Names the content in the file store. */
  id?: string
  mimeType: string
  fileType?: string
  fileName?: string
  directory?: string
  fileExtension?: string
  /** For people, such as "3 kB". */
  fileSize?: string
  bytes?: number
}

/** The output of a node run from which an input came. */
export interface Source {
  previousNode: string
  previousNodeOutput?: number
  previousNodeRun?: number
}

/** The input item from which an output item was made. */
export interface PairedItem {
  item: number
  input?: number
  sourceOverwrite?: Source
}

/** Items are shared between nodes: whoever changes one copies it first. */
export interface Item {
  json: JsonObject
  binary?: Record<string, BinaryData>
  pairedItem?: PairedItem | PairedItem[] | number
  error?: RunError
}

/** A failure as it is stored and shown. */
export interface RunError {
  name: string
  message: string
  description?: string
  stack?: string
  timestamp?: number
  httpCode?: string
  node?: {name: string; type: string; typeVersion: number; id?: string}
  context?: {itemIndex?: number; runIndex?: number; parameter?: string}
}

/** Items by kind of connection, then by input or output. */
export interface ItemsByPort {
  main?: (Item[] | null)[]
  [kind: string]: (Item[] | null)[] | undefined
}

export interface ExecutionLink {
  executionId: string
  workflowId: string
}

/** A model's call of a node as a tool. */
export interface ToolCall {
  readonly arguments: JsonObject
  /** Which of the root's input items it is made for. */
  readonly itemIndex: number
  /** A root either hands an `action` to the engine and runs again with its items, or calls a `function` and gets text. */
  readonly style: 'action' | 'function'
}

/** One run of one node, in the shape of n8n's `ITaskData`. */
export interface NodeRun {
  startTime: number
  executionTime: number
  /** The run's place in the whole execution. */
  executionIndex: number
  executionStatus: 'success' | 'error' | 'waiting' | 'canceled' | 'crashed'
  source: (Source | null)[]
  data?: ItemsByPort
  /** Of a sub-node: what it was asked. Its `source` is the node that asked. */
  inputOverride?: ItemsByPort
  error?: RunError
  metadata?: {
    subExecution?: ExecutionLink
    subExecutionsCount?: number
    /** Of a node that asks a model by itself. */
    tokenUsage?: {inputTokens: number; outputTokens: number}
    /** The model that the node's parameters name. */
    model?: string
    /** The output whose items take the place of their origins in earlier nodes' output. */
    revisedInputAt?: number
    /** Of a run that waits for a person's answer. */
    question?: Question
    /** Of a run that waits for its chat. */
    chatPrompt?: ChatPrompt
    /** Of the run that failed its execution. It is kept apart from the error, which workflows and callers are given. */
    evidence?: Evidence
  }
}

/** The runs of each node by its name. It inherits nothing, as a node may be called anything. */
export type RunData = Record<string, NodeRun[]>

export type ExecutionMode =
  'manual' | 'cli' | 'webhook' | 'trigger' | 'integrated' | 'error' | 'retry' | 'chat' | 'evaluation'
