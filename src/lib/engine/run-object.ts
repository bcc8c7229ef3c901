import type {Json, JsonObject} from '../support/json.js'
import type {ExecutionLink, Item, RunData, RunError, Source, ToolCall} from '../workflow/items.js'

/** A node that is due to run, with its input. */
export interface StackEntry {
  node: string
  /** Each list is the very array that its source put out, which lets the store save it as a reference. */
  data: {main: (Item[] | null)[]}
  source: {main: (Source | null)[]} | null
  /** Set on a sub-node. A root that awaits it is the next entry, and runs again if the sub-node has had to wait. */
  subNode?: {kind: string; isAwaited: boolean; key?: string; toolCall?: ToolCall}
  /** Set on a root that is under way. */
  round?: Round
}

/** What a root that runs again need not do again. Most roots have one round; an Agent may have one for each turn. */
export interface Round {
  /** What the root left for itself when it began the round. */
  readonly state?: Json
  /** The sub-node runs that have answered its calls, each with the key of the call. */
  readonly answers: [key: string, runIndex: number][]
  /** How many successful runs it has noted of the sub-nodes that it runs itself, by name. */
  readonly noted: [node: string, count: number][]
}

export interface ParentExecution extends ExecutionLink {
  /** Whether the parent awaits this execution's result. */
  shouldResume: boolean
}

/** All of an execution's state, as plain JSON, in the shape of n8n's `IRunExecutionData`. */
export interface RunExecutionData {
  version: 1
  startData: JsonObject
  resultData: {
    /** Appended to. The exceptions: an unfinished run is dropped when its node runs again, and `reviseEarlierOutput`. */
    runData: RunData
    pinData?: Readonly<Record<string, Item[]>>
    lastNodeExecuted?: string
    error?: RunError
    /** `$execution.customData`. */
    metadata: Record<string, string>
  }
  executionData: {
    /** The first entry stays here while its node runs, and after it has failed or paused. */
    nodeExecutionStack: StackEntry[]
    /** Inputs that wait for a node's other inputs: by node, then by round. The same rule holds as for a stack entry. */
    waitingExecution: Record<string, Record<string, StackEntry['data']>>
    waitingExecutionSource: Record<string, Record<string, {main: (Source | null)[]}>>
    /** What nodes keep under `node:<name>`, and the engine under `tries:<name>`. Every save writes it, so it holds no items. */
    contextData: Record<string, JsonObject>
  }
  /** An ISO date. */
  waitTill?: string
  parentExecution?: ParentExecution
}

/** V8 keeps an object that has no prototype at all as a hash table, which is slower to make and to walk. */
const INHERITS_NOTHING: object = Object.freeze(Object.create(null))

export interface RunStart {
  readonly node: string
  /** The start node's input; a trigger passes each list on to the output of the same number. */
  readonly items: (Item[] | null)[]
  readonly pinData?: Readonly<Record<string, Item[]>>
  readonly parentExecution?: ParentExecution
}

/** An object keyed by names that users choose, for which `__proto__` is a name like any other. */
export function byName<T>(entries?: Record<string, T>): Record<string, T> {
  return Object.assign(Object.create(INHERITS_NOTHING), entries)
}

export function createRunExecutionData({node, items, pinData, parentExecution}: RunStart): RunExecutionData {
  return {
    version: 1,
    startData: {},
    resultData: {runData: byName(), pinData, metadata: {}},
    executionData: {
      nodeExecutionStack: [{node, data: {main: items}, source: null}],
      waitingExecution: byName(),
      waitingExecutionSource: byName(),
      contextData: {},
    },
    parentExecution,
  }
}
