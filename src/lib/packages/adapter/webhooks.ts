import type {Scope} from '../../expressions/scope.js'
import {compileTemplate, isExpression} from '../../expressions/template.js'
import {trimSlashes} from '../../nodes/webhook/webhook.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Described} from './described.js'

export interface Webhook {
  readonly name: string
  readonly method: string
  readonly path: string
  /** Its description, evaluated. */
  readonly fields: JsonObject
}

/** The addresses at which a hosted trigger takes calls. They are n8n's, so a vendor's settings need no change. */
export function webhooksOf({node, description}: Described, workflowId: string): Webhook[] {
  const starting = (description.webhooks ?? []).filter(({restartWebhook}) => !restartWebhook)
  return starting.flatMap((webhook) => {
    const fields = Object.fromEntries(Object.entries(webhook).map(([key, value]) => [key, evaluate(value, node)]))
    const own = trimSlashes(`${fields.path ?? ''}`)
    const prefix = node.webhookId ?? `${workflowId}/${node.name.toLowerCase()}`
    const isWhole = fields.isFullPath && node.webhookId && own && !/(^|\/):/.test(own)
    const path = isWhole ? own : trimSlashes(`${prefix}/${own}`)
    return [fields.httpMethod || 'GET']
      .flat()
      .map((method) => ({name: webhook.name, method: `${method}`, path, fields}))
  })
}

/** Routes are built without a sandbox, so only the plain part of the language is read. Anything else takes its default. */
function evaluate(value: Json | undefined, node: WorkflowNode): Json | undefined {
  if (!isExpression(value)) return value
  try {
    return compileTemplate(value).closure?.({scope: {node} as Scope, extras: undefined, index: 0}) as Json | undefined
  } catch {
    return undefined
  }
}
