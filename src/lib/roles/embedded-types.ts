import type {RunExecutionData} from '../engine/run-object.js'
import type {ExecutionEvent} from '../runtime/observe/events.js'
import type {Clock} from '../support/clock.js'
import type {JsonObject} from '../support/json.js'
import type {RunError} from '../workflow/items.js'

// The library's interface. It is apart so that a program's compiler reads no types but these and the run object's.

export interface EmbeddingOptions {
  /**
   * By the names of their environment variables; the program's own environment is not read. Unless they name a
   * `BATON_HOME` or a database, nothing is stored beyond `close`.
   */
  readonly settings?: Readonly<Record<string, string | undefined>>
  readonly clock?: Clock
  /** Each is told of every step that an execution takes in this instance. It must not change what it is given. */
  readonly observers?: readonly ((event: ExecutionEvent) => unknown)[]
}

export interface Execution {
  readonly id: string
  readonly workflowId: string
  readonly status: 'new' | 'running' | 'waiting' | 'success' | 'error' | 'canceled' | 'crashed'
  /** The data of the last node's items. */
  readonly output: JsonObject[]
  readonly error?: RunError
  /** The run object, in the shape of n8n's `IRunExecutionData`. */
  readonly data: RunExecutionData
}

/** An object is one item, and a list is several. */
export type Input = JsonObject | readonly JsonObject[]

/** A main that runs within a program. Whatever it refuses is thrown as a `BatonError`; a failed workflow is a result. */
export interface EmbeddedInstance {
  /** Stores workflows as n8n exports them, all or none, and gives their ids. Publishing makes their triggers live. */
  import(workflows: readonly unknown[], options?: {readonly publish?: boolean}): Promise<string[]>
  /** Runs a workflow as it is published, or else its draft. Resolves when the execution has ended or is waiting. */
  run(workflowId: string, input?: Input): Promise<Execution>
  /** Wakes a waiting execution now, and resolves as `run` does. */
  resume(executionId: string, input?: Input): Promise<Execution>
  /** Reads an execution as it stands. */
  execution(id: string): Promise<Execution>
  /** Calls a route of the HTTP API, such as `/credentials`, with no port and no key. */
  request(method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE', path: string, body?: unknown): Promise<unknown>
  /** Serves webhooks and the API at the address and port of the settings, and gives the URL. */
  listen(): Promise<string>
  /** Lets running executions finish, and leaves nothing open. Safe to call twice. */
  close(): Promise<void>
}
