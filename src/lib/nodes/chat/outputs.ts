import type {ChatReply} from '../../engine/chat.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {Json} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {verdictItem} from '../questions/answers.js'
import {asksForApproval, type Parameters} from './parameters.js'
import {responseNodesTrigger} from './saying.js'

type Context = NodeContext<Parameters>

/** What the Chat node puts out once its chat has answered. */
export function outputFor(reply: ChatReply, context: Context): readonly Item[] {
  if (reply.kind === 'delivery') return afterSending(reply.isRead, context)
  if (reply.kind === 'approval') return [verdictItem(reply.approves, context.host.clock.now())]
  return [typedItem(context.node, reply.item, asksForApproval(context.parameters.forItem(0)))]
}

/** Whoever writes back to a request for approval has not approved. */
export function typedItem({typeVersion}: WorkflowNode, {json, binary}: Item, declines = false): Item {
  const verdict = declines ? {approved: false} : undefined
  const data = typeVersion === 1.1 ? {data: {...json, ...verdict}} : {...json, ...(verdict && {data: verdict})}
  return {json: data, ...(binary && {binary}), pairedItem: {item: 0}}
}

function afterSending(isRead: boolean, {node, items, scope, parameters}: Context): readonly Item[] {
  if (node.typeVersion < 1.3) return items
  const trigger = responseNodesTrigger(scope.workflow, scope.runData)
  const sessionId = trigger && scope.runData[trigger.name]?.[0]?.data?.main?.[0]?.[0]?.json.sessionId
  // A model that was shown its own words as `chatInput` would take them for the visitor's.
  const outcome = scope.toolCall ? {sent: isRead} : {chatInput: parameters.forItem(0).message as Json}
  return [{json: {sessionId, action: 'sendMessage', ...outcome}, pairedItem: {item: 0}}]
}
