import type {NodeContext} from '../../engine/node-type.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import type {Action, ActionResponse, ActionResult} from '../protocol.js'
import {itemOf, type StoredRequest} from './approved-calls.js'

/** What an approval counts as when its time has run out. */
const DECLINED: Item = {json: {data: {approved: false}}}

/** Runs the nodes that a root has asked for, in order. Gives nothing if one of them has to wait. */
export async function runActions(
  {actions, metadata, unused = []}: StoredRequest,
  context: NodeContext<unknown>,
): Promise<ActionResponse | undefined> {
  const actionResponses = [...unused]
  for (const action of actions) {
    const data = await runAction(action, context)
    if (!data) return undefined
    actionResponses.push({action, data})
  }
  return {actionResponses, metadata}
}

async function runAction(
  action: Action,
  {items, subNodes}: NodeContext<unknown>,
): Promise<ActionResult['data'] | undefined> {
  const {nodeName: node, type: kind, id} = action
  const input = inputOf(action)
  const itemIndex = itemOf(action)
  const {json, binary} = items[itemIndex] ?? {}
  const result = await subNodes.run({
    node,
    kind,
    items: [{json: {...json, ...input, toolCallId: id}, binary}],
    toolCall: {arguments: input, itemIndex, style: 'action'},
  })
  if (result.status === 'waiting') return undefined
  const given: readonly Item[] = result.status === 'error' ? [{json: {error: result.error.message}}] : result.items
  const isUnanswered = given.length === 0 && subNodes.find(node).type?.tool?.isApproval
  return {executionStatus: result.status, source: [], data: {[kind]: [isUnanswered ? [DECLINED] : given]}}
}

/** A person is asked about the call that would run, whatever the model has put among the arguments of the message. */
function inputOf({input = {}, metadata}: Action): JsonObject {
  const gated = metadata?.hitl
  return isJsonObject(gated) ? {...input, tool: gated.toolName, toolParameters: gated.originalInput} : input
}
