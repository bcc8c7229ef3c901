import {NodeOperationError} from '../../engine/errors.js'
import type {Pause} from '../../engine/host.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {isJsonObject} from '../../support/json.js'
import type {ChatPrompt} from '../../workflow/chat-prompt.js'
import type {WorkflowDefinition, WorkflowNode} from '../../workflow/definition.js'
import type {RunData} from '../../workflow/items.js'

export const CHAT_TRIGGER = '@n8n/n8n-nodes-langchain.chatTrigger'

/** How long a message that wants no reply waits for a client, before its execution goes on without one. */
const DELIVERY_MS = 5 * 60_000
const MAX_MESSAGE_BYTES = 2 ** 20

const triggers = new WeakMap<WorkflowDefinition, readonly WorkflowNode[]>()

/** The Chat Trigger that started a run, if it leaves the talking to response nodes. */
export function responseNodesTrigger(workflow: WorkflowDefinition, runData: RunData): WorkflowNode | undefined {
  let found = triggers.get(workflow)
  if (!found) {
    found = workflow.nodes.filter(usesResponseNodes)
    triggers.set(workflow, found)
  }
  return found.find(({name}) => runData[name])
}

function usesResponseNodes({type, parameters: {options}}: WorkflowNode): boolean {
  return type === CHAT_TRIGGER && isJsonObject(options) && options.responseMode === 'responseNodes'
}

export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : (JSON.stringify(value ?? undefined) ?? '')
}

/**
 * Says something that wants no reply. Gives the result with which the node waits for a socket to take it, unless the
 * run can have no socket: one that an operator has started or retried.
 */
export async function tell(context: NodeContext<unknown>, text: string): Promise<NodeResult | undefined> {
  const {execution, caller, clock} = context.host
  if (execution.mode === 'chat') await caller.respond({status: 200, headers: {}, body: text})
  if (execution.mode !== 'webhook' || !text) return undefined
  return waitWith(context, {text, awaits: 'delivery'}, {for: 'time', till: clock.now() + DELIVERY_MS})
}

export function waitWith({items}: NodeContext<unknown>, chatPrompt: ChatPrompt, pause: Pause): NodeResult {
  if (Buffer.byteLength(chatPrompt.text) > MAX_MESSAGE_BYTES) {
    throw new NodeOperationError('A message for a chat may be at most 1 MiB long')
  }
  return {outputs: [items], pause, metadata: {chatPrompt}}
}
