import type {ConnectedTool, OfferedTool, Tool} from '../../engine/tool.js'
import type {CallContext} from '../../engine/trigger.js'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {schemaFromAi} from './from-ai.js'

/** Models take names of up to 64 characters; this leaves room for a number. */
const MAX_NAME_LENGTH = 60
/** With any of these, a schema may allow more than its `properties` list. */
const OPENINGS = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', 'if', '$ref']

const known = new WeakMap<WorkflowNode, readonly OfferedTool[]>()

/** The enabled tools that are connected to a node, each under a name of its own. */
export function toolsOf(context: Pick<CallContext, 'node' | 'tools'>): readonly OfferedTool[] {
  const tools = known.get(context.node) ?? describeTools(context.tools())
  known.set(context.node, tools)
  return tools
}

function describeTools(connected: readonly ConnectedTool[]): OfferedTool[] {
  const byName = new Map<string, OfferedTool>()
  for (const {node, tool} of connected) {
    const offered = offerOf(node, tool)
    let {name} = offered
    for (let number = 2; byName.has(name); number++) name = `${offered.name}_${number}`
    byName.set(name, {...offered, name})
  }
  return [...byName.values()]
}

export function offerOf(node: WorkflowNode, tool: Tool): OfferedTool {
  return {
    node,
    name: (tool.name?.(node) || node.name).replace(/[^\w-]+/g, '_').slice(0, MAX_NAME_LENGTH),
    description: tool.description(node),
    inputSchema: closed(tool.inputSchema?.(node) ?? schemaFromAi(node.parameters)),
    answer: tool.answer?.(node) ?? 'response',
  }
}

/** A misspelt argument should be refused, rather than be taken for one that was left out. */
function closed(schema: JsonObject): JsonObject {
  return schema.properties && !OPENINGS.some((key) => key in schema) ? {...schema, additionalProperties: false} : schema
}
