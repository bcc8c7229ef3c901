import type {RunExecutionData} from '../engine/run-object.js'
import type {Json, JsonObject} from '../support/json.js'
import type {RunError} from '../workflow/items.js'

// The library's interface. It is apart so that a program's compiler reads no types but these and the run object's.

/** Each is an item's data, or a whole item: `{json, binary}`. */
export type Items = readonly JsonObject[]

export interface MockError {
  readonly message: string
  readonly name?: string
  readonly description?: string
  readonly httpCode?: string | number
}

/** What one run of a node comes to: items on its first output, items by output, or a failure. */
export type MockRun = Items | {readonly outputs: readonly Items[]} | {readonly error: string | MockError}

export type Mock = MockRun | {readonly runs: readonly MockRun[]}

/** With `null`, nobody answers, and the wait's time limit passes. */
export type Answer = JsonObject | null

/** All that a test gives a workflow. Nodes go by their names, and those of a sub-workflow by `workflow/node`. */
export interface Given {
  /** The node to start at, where the workflow has several triggers. */
  readonly trigger?: string
  /** An object is one item, and a list is several. For a Webhook, it is the body. */
  readonly input?: JsonObject | Items
  /** For a Webhook, in the place of `input`. */
  readonly request?: {
    readonly method?: string
    readonly headers?: JsonObject
    readonly params?: JsonObject
    readonly query?: JsonObject
    readonly body?: Json
  }
  /** For an MCP Server Trigger: the node that is called, with `input` as its arguments. */
  readonly tool?: string
  readonly mocks?: Readonly<Record<string, Mock>>
  /** For nodes that wait for a call, a form or a person. A list answers one wait after another. */
  readonly answers?: Readonly<Record<string, Answer | readonly Answer[]>>
  /** Whether the workflow's pinned data stands in for the nodes that have no mock. */
  readonly pinned?: boolean
  /** An ISO time. The clock stands still at it, except when a node waits. */
  readonly now?: string
  /** The instance's time zone. A workflow's own comes first. */
  readonly timezone?: string
  readonly executionId?: string
  readonly variables?: Readonly<Record<string, string | number | boolean>>
  readonly env?: Readonly<Record<string, string | number | boolean>>
  /** The fields of credentials by their names, for nodes that use one without calling out. */
  readonly credentials?: Readonly<Record<string, JsonObject>>
  readonly staticData?: JsonObject
  /** The rows of data tables, by the tables' names. */
  readonly tables?: Readonly<Record<string, Items>>
}

export interface RunWorkflowOptions extends Given {
  /** Files, folders or parsed exports in which to find sub-workflows. A workflow's own folder is searched too. */
  readonly workflows?: readonly (string | object)[]
  /** By the names of their environment variables; the program's own environment is not read. */
  readonly settings?: Readonly<Record<string, string | undefined>>
  /** The seconds after which the run is given up; by default 30. */
  readonly timeout?: number
}

/** What a node did, over all of its runs. */
export interface NodeReport {
  readonly runs: number
  /** The data of the items on its first output. */
  readonly output: JsonObject[]
  readonly outputs: JsonObject[][]
  /** With their expressions evaluated, once for each item. */
  readonly parameters: JsonObject[]
}

export interface TestResponse {
  readonly status: number
  readonly headers: Readonly<Record<string, string | string[]>>
  /** Parsed, if it is JSON. */
  readonly body?: Json
}

export interface WorkflowResult {
  readonly status: 'success' | 'error' | 'waiting'
  /** The data of the last node's items. */
  readonly output: JsonObject[]
  readonly error?: RunError
  /** What a Respond to Webhook node answered first. */
  readonly response?: TestResponse
  readonly nodes: Readonly<Record<string, NodeReport>>
  readonly staticData: JsonObject
  /** The rows of the tables that were given, as the run has left them. */
  readonly tables: Readonly<Record<string, JsonObject[]>>
  /** The run object, in the shape of n8n's `IRunExecutionData`. */
  readonly data: RunExecutionData
}
