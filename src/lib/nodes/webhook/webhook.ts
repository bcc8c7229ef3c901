import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {defineNode} from '../define-node.js'
import {accessNeeds, missingCredential} from './access.js'
import {asCall, receiveCall} from './receive.js'

function methodsOf({multipleMethods, httpMethod}: JsonObject): string[] {
  return [httpMethod ?? (multipleMethods ? ['GET', 'POST'] : 'GET')].flat().map(String)
}

export function trimSlashes(path: unknown): string {
  return `${path ?? ''}`.trim().replace(/^=?\/*|\/+$/g, '')
}

/** A path with placeholders could match another workflow's calls, so it lives under the node's own id. */
function pathOf(node: WorkflowNode): string {
  const path = trimSlashes(node.parameters.path)
  const id = node.webhookId ?? node.id ?? node.name
  return /(^|\/):/.test(path) ? `${id}/${path}` : path || id
}

export const webhook = defineNode({
  type: 'n8n-nodes-base.webhook',
  versions: [1, 1.1, 2, 2.1],
  verbatim: ['options.onlyRunIf'],
  readsParametersOnce: true,
  trigger: {
    kind: 'call',
    itemFor: asCall,
    endpoints(node, parameters) {
      const {allowedOrigins} = (parameters.options ?? {}) as {allowedOrigins?: string}
      return methodsOf(parameters).map((method) => ({base: 'webhook', method, path: pathOf(node), allowedOrigins}))
    },
    receive(context) {
      const {parameters} = context.node
      return receiveCall(context, parameters.multipleMethods ? methodsOf(parameters).indexOf(context.call.method) : 0)
    },
  },
  ports: ({parameters}) => ({inputs: 0, outputs: methodsOf(parameters).length}),
  needs: ({parameters}) => accessNeeds(parameters.authentication),
  issues: (node) => missingCredential(node, node.parameters.authentication),
  unsupported: ({parameters: {authentication, path, httpMethod}}) => [
    ...(authentication === 'n8nOAuth2' ? ['signing in with an n8n account'] : []),
    ...([path, httpMethod].some((value) => /^=.*\{\{/s.test(`${value}`))
      ? ['an expression as its path or method']
      : []),
  ],
  run: ({inputs}) => ({outputs: inputs.map((items) => items ?? [])}),
})
