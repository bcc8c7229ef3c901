import type {SubNodeCall} from '../../engine/sub-nodes.js'
import type {Endpoint} from '../../engine/trigger.js'
import {isJsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {toolsOf} from '../tools/offered-tools.js'
import {type Authentication, accessNeeds, checkAccess, missingCredential} from '../webhook/access.js'
import {trimSlashes} from '../webhook/webhook.js'

const AUTHENTICATIONS: readonly unknown[] = ['none', 'bearerAuth', 'headerAuth']

function endpointsOf(node: WorkflowNode): Endpoint[] {
  const path = trimSlashes(node.parameters.path) || (node.webhookId ?? node.id ?? node.name)
  // A browser adds no secret by itself, so a page that has the trigger's may as well call.
  const refusesOtherSites = (node.parameters.authentication ?? 'none') === 'none'
  const at = (method: string, suffix = ''): Endpoint => ({base: 'mcp', method, path: path + suffix, refusesOtherSites})
  return node.typeVersion < 2 ? [at('GET', '/sse'), at('POST', '/messages')] : [at('GET'), at('POST'), at('DELETE')]
}

/** Says who may call and which tools there are. The protocol itself is in `http/mcp/`. */
export const mcpTrigger = defineNode({
  type: '@n8n/n8n-nodes-langchain.mcpTrigger',
  versions: [1, 1.1, 2, 2.1],
  readsParametersOnce: true,
  trigger: {
    kind: 'call',
    endpoints: endpointsOf,
    async receive(context) {
      const {node, call} = context
      const authentication = (node.parameters.authentication ?? 'none') as Authentication
      const {refusal} = await checkAccess(context, {authentication})
      if (refusal) return {kind: 'answer', response: {...refusal, headers: {}}}
      const {instructions} = await context.parameters()
      return {
        kind: 'tools',
        tools: toolsOf(context),
        instructions: instructions ? `${instructions}` : undefined,
        messagesUrl: node.typeVersion < 2 ? call.url.replace(/\/sse$/, '/messages') : call.url,
      }
    },
  },
  ports: () => ({inputs: 0}),
  needs: ({parameters}) => accessNeeds(parameters.authentication),
  issues: (node) => missingCredential(node, node.parameters.authentication),
  unsupported: ({parameters: {authentication = 'none', path}}) => [
    ...(AUTHENTICATIONS.includes(authentication) ? [] : [`signing in with an n8n account (${authentication})`]),
    ...(/^=.*\{\{|(^|\/):/s.test(`${path}`) ? ['an expression or a placeholder in its path'] : []),
  ],
  run: ({items}) => ({outputs: [items], next: toolCallIn(items[0])}),
})

/** The trigger's run is recorded before the tool's, so that the tool's expressions can read the call. */
function toolCallIn(item: Item | undefined): SubNodeCall | undefined {
  const call = item?.json.mcpToolCall
  if (!isJsonObject(call) || !isJsonObject(call.arguments)) return undefined
  return {node: `${call.sourceNodeName}`, kind: 'ai_tool', items: [{json: call.arguments}]}
}
