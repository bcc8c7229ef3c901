import type {Json, JsonObject} from '../support/json.js'
import type {WorkflowNode} from '../workflow/definition.js'
import type {Item} from '../workflow/items.js'
import type {RunExecutionData} from './run-object.js'

/** What a model gets of a tool's recorded items: the `response` of the first, the first, or all. */
export type ToolAnswer = 'response' | 'firstItem' | 'allItems'

/** What lets a model call a node. The node runs like any other, on one item that holds the call's arguments. */
export interface Tool {
  /** Set on a node that asks a person before the tools beneath it may run. */
  readonly isApproval?: boolean
  /** What a model is told that the node does. */
  description(node: WorkflowNode): string
  /** By default, the node's own name. */
  name?(node: WorkflowNode): string | undefined
  /** A JSON Schema. By default, the node's `$fromAI()` calls give it. */
  inputSchema?(node: WorkflowNode): JsonObject | undefined
  /** Set by a node whose items are recorded as they are. By default, their data becomes the `response` of one item. */
  answer?(node: WorkflowNode): ToolAnswer
  /** Set by a node whose author knows the arguments as one value, `query`. */
  query?(node: WorkflowNode, given: JsonObject): Json | undefined
}

export interface ConnectedTool {
  readonly node: WorkflowNode
  readonly tool: Tool
}

export interface OfferedTool {
  readonly name: string
  readonly node: WorkflowNode
  readonly description: string
  readonly inputSchema: JsonObject
  readonly answer: ToolAnswer
}

/** What a trigger that serves tools makes of a call that it lets in. */
export interface ToolOffer {
  readonly kind: 'tools'
  /** The same list for every call of one workflow version. */
  readonly tools: readonly OfferedTool[]
  readonly instructions?: string
  /** Where the client of an event stream is to post its messages. */
  readonly messagesUrl: string
}

/** A tool's items as they are recorded. */
export function toolItems(tool: Tool, items: readonly Item[]): readonly Item[] {
  return tool.answer ? items : [{json: {response: items.map(({json}) => json)}}]
}

/** The result of the tool that ran last, as text. */
export function toolResponse({resultData}: RunExecutionData, answer: ToolAnswer): string {
  const items = resultData.runData[resultData.lastNodeExecuted ?? '']?.at(-1)?.data?.ai_tool?.[0] ?? []
  return toolText(items, answer)
}

export function toolText(items: readonly Item[], answer: ToolAnswer): string {
  const all = items.map(({json}) => json)
  if (answer !== 'response') return JSON.stringify(answer === 'allItems' ? all : (all[0] ?? {}), undefined, 2)
  const response = all[0]?.response ?? ''
  return typeof response === 'string' ? response : JSON.stringify(response)
}
