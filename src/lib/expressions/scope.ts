import type {Variables} from '../config/environment.js'
import type {Clock} from '../support/clock.js'
import type {JsonObject} from '../support/json.js'
import type {WorkflowDefinition, WorkflowNode} from '../workflow/definition.js'
import type {ExecutionMode, Item, RunData, Source, ToolCall} from '../workflow/items.js'

/** What stays the same for every node of one execution. */
export interface ExecutionFacts {
  readonly id: string
  readonly mode: ExecutionMode
  readonly workflowId: string
  readonly workflowIsActive: boolean
  /** The workflow's own time zone, else the instance's. */
  readonly timezone: string
  /** Signed on first read, so read them only when they are used. */
  readonly resumeUrl: string
  readonly resumeFormUrl: string
  /** The link that answers one question with a verdict, or without one shows its page. */
  answerUrl(node: WorkflowNode, questionId: string, approved?: boolean): string
  readonly vars: Readonly<Record<string, string>>
  /** `undefined` when access to `$env` is blocked. */
  readonly env: Variables | undefined
  /** Set in a test or a replay, where expressions do not go by the system's time. */
  readonly heldClock?: Pick<Clock, 'now'>
}

/** Everything that the expressions and the code of one node run can see. */
export interface Scope {
  readonly execution: ExecutionFacts
  /** One object for each workflow version, and so a fit key for a `WeakMap`. */
  readonly workflow: WorkflowDefinition
  readonly node: WorkflowNode
  readonly runIndex: number
  /** The node's items, by input. */
  readonly inputs: readonly (readonly Item[] | null)[]
  readonly source: readonly (Source | null)[]
  /** Set for a tool. Its first item stands for the root's item, and `source` is the root's. */
  readonly toolCall?: ToolCall
  readonly runData: RunData
  /** What nodes keep between their runs, under `node:<name>`. */
  readonly contextData: Readonly<Record<string, JsonObject>>
  /** `$execution.customData`; what workflow code sets is written here. */
  readonly customData: Record<string, string>
  /** A node's parameters as they were written, with the defaults that its export omits. */
  readonly parametersOf?: (node: WorkflowNode) => JsonObject
}
