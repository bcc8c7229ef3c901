import type {WorkflowNode} from '../workflow/definition.js'
import type {Item, ItemsByPort, ToolCall} from '../workflow/items.js'
import {guessPairing, pairWithAll} from './lineage.js'
import type {PlannedNode} from './plan.js'
import type {StackEntry} from './run-object.js'
import {type Tool, toolItems} from './tool.js'

type Inputs = readonly (readonly Item[] | null)[]
type Outputs = (readonly Item[])[]

/** Gives a node's items the form in which they are recorded. */
export function finishOutputs(node: WorkflowNode, made: Outputs, inputs: Inputs): Outputs {
  const outputs = guessPairing(made, inputs).map(showErrors)
  if (node.alwaysOutputData && !outputs[0]?.length) outputs[0] = [{json: {}, pairedItem: pairWithAll(inputs)}]
  return outputs
}

/** Moves failed items to the error output, each with the fields of the input item that caused it. */
export function routeErrors(made: Outputs, errorOutput: number, inputs: Inputs): Outputs {
  const regular = Array.from({length: errorOutput}, (_, output) => made[output] ?? [])
  const failed = regular.flatMap((items) => items.filter(isFailure)).map((item) => withCause(item, inputs))
  const kept = failed.length > 0 ? regular.map((items) => items.filter((item) => !isFailure(item))) : regular
  return [...kept, failed, ...made.slice(errorOutput + 1)]
}

const ERROR_FIELDS = new Set(['error', 'message', 'details'])

/** Nodes report a failed item in its data, so one that merely looks like such a report counts too. */
function isFailure({json, error}: Item): boolean {
  return Boolean(error) || (Boolean(json.error) && Object.keys(json).every((key) => ERROR_FIELDS.has(key)))
}

function withCause(item: Item, inputs: Inputs): Item {
  const pairing = Array.isArray(item.pairedItem) ? item.pairedItem[0] : item.pairedItem
  const cause = typeof pairing === 'object' ? inputs[pairing.input ?? 0]?.[pairing.item] : undefined
  return cause ? {...item, json: {...cause.json, ...item.json}} : item
}

/** An item that carries an error shows its message in place of its data. */
function showErrors(items: readonly Item[]): readonly Item[] {
  if (!items.some((item) => item.error)) return items
  return items.map((item) => (item.error ? {...item, json: {error: item.error.message}} : item))
}

const ONLY_FILES: Item = {json: {response: 'Error: The tool gave a file, which cannot be passed on to the model.'}}

/** A sub-node's items in the form in which they are recorded. */
export function subNodeOutput(
  {kind, toolCall}: NonNullable<StackEntry['subNode']>,
  [items = []]: Outputs,
  tool: Tool | undefined,
): ItemsByPort {
  const isOnlyFiles = items.length > 0 && items.every(({json, binary}) => binary && Object.keys(json).length === 0)
  if (toolCall?.style === 'function' && isOnlyFiles && !tool?.answer) return {[kind]: [[ONLY_FILES]]}
  return {[kind]: [[...(tool && toolCall?.style !== 'action' ? toolItems(tool, items) : items)]]}
}

/** A tool's arguments in the form in which they are recorded. */
export function toolInput({node, type}: PlannedNode, {style, arguments: given}: ToolCall): ItemsByPort {
  const json = style === 'function' && type?.tool?.query ? {query: type.tool.query(node, given)} : given
  return {ai_tool: [[{json}]]}
}
