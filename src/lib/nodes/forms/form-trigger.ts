import type {Endpoint} from '../../engine/trigger.js'
import {isJsonObject, type Json} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {defineNode} from '../define-node.js'
import {accessNeeds, missingCredential} from '../webhook/access.js'
import {trimSlashes} from '../webhook/webhook.js'

function chosenPath({parameters: {path, options}}: WorkflowNode): Json | undefined {
  return path || (isJsonObject(options) ? options.path : undefined)
}

function addressOf(node: WorkflowNode): Pick<Endpoint, 'base' | 'path'> {
  const path = trimSlashes(chosenPath(node)) || (node.webhookId ?? node.id ?? node.name)
  return node.typeVersion === 1 ? {base: 'webhook', path: `${path}/n8n-form`} : {base: 'form', path}
}

export const formTrigger = defineNode({
  type: 'n8n-nodes-base.formTrigger',
  versions: [1, 2, 2.1, 2.2, 2.3, 2.4, 2.5, 2.6],
  readsParametersOnce: true,
  trigger: {
    kind: 'call',
    endpoints: (node) => ['GET', 'POST'].map((method) => ({...addressOf(node), method})),
    receive: async (context) => (await import('./receive.js')).receiveForm(context),
  },
  ports: () => ({inputs: 0}),
  needs: ({parameters}) => accessNeeds(parameters.authentication),
  issues: (node) => missingCredential(node, node.parameters.authentication),
  unsupported: (node) => [
    ...(node.parameters.authentication === 'n8nUserAuth' ? ['signing in with an n8n account'] : []),
    ...(/^=.*\{\{|(^|\/):/s.test(`${chosenPath(node)}`) ? ['an expression or a placeholder in its path'] : []),
  ],
  run: ({items}) => ({outputs: [items]}),
})
