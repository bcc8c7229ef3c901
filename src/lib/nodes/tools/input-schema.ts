import type {NodeContext} from '../../engine/node-type.js'
import {isJsonObject, type Json, type JsonObject, parseJson} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'

/** What a tool takes when its author has said nothing. */
export const ONE_TEXT: JsonObject = {type: 'object', properties: {input: {type: 'string'}}}

/** The schema that an author wrote, or the one that their example follows. `requiresAll` is about an example's fields. */
export function statedSchema({parameters}: WorkflowNode, requiresAll = false): JsonObject | undefined {
  if (!parameters.specifyInputSchema) return undefined
  const isManual = parameters.schemaType === 'manual'
  const given = isManual ? parameters.inputSchema : parameters.jsonSchemaExample
  const value = typeof given === 'string' ? parseJson(given.replace(/^=/, '')) : given
  if (!isJsonObject(value)) return undefined
  const schema = isManual ? {type: 'object', ...value} : schemaOfExample(value, requiresAll)
  return schema.type === 'object' ? schema : undefined
}

export function schemaIssues(node: WorkflowNode): string[] {
  return node.parameters.specifyInputSchema && !statedSchema(node) ? ['its input schema describes no JSON object'] : []
}

/** The MCP Server Trigger gives a tool its arguments as its item. */
export function argumentsOf({scope, items}: NodeContext<unknown>): JsonObject {
  return scope.toolCall?.arguments ?? items[0]?.json ?? {}
}

/** What the author's code or sub-workflow knows as `query`. */
export function queryOf({parameters}: WorkflowNode, input: JsonObject): Json | undefined {
  return parameters.specifyInputSchema ? input : input.input
}

function schemaOfExample(example: Json | undefined, requiresAll: boolean): JsonObject {
  if (example === null || example === undefined) return {}
  if (Array.isArray(example)) return {type: 'array', items: schemaOfExample(example[0], requiresAll)}
  if (!isJsonObject(example)) return {type: typeof example}
  const fields = Object.entries(example).map(([name, value]) => [name, schemaOfExample(value, requiresAll)])
  return {type: 'object', properties: Object.fromEntries(fields), ...(requiresAll && {required: Object.keys(example)})}
}
