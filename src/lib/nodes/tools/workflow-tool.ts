import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {CONVERT} from '../shared/convert.js'
import {setField} from '../shared/fields.js'
import {anything, text} from '../shared/parameters.js'
import {executeWorkflow, inline, workflowIdOf} from '../sub-workflows/execute-workflow.js'
import {withMappedInputs, workflowInputs} from '../sub-workflows/inputs.js'
import {schemaFromAi} from './from-ai.js'
import {argumentsOf, ONE_TEXT, queryOf, schemaIssues, statedSchema} from './input-schema.js'

const FIELD_TYPES = {
  stringValue: 'string',
  numberValue: 'number',
  booleanValue: 'boolean',
  arrayValue: 'array',
  objectValue: 'object',
} as const

const field = z.looseObject({
  name: text(),
  type: z.enum(Object.keys(FIELD_TYPES) as (keyof typeof FIELD_TYPES)[]).default('stringValue'),
  booleanValue: anything('true'),
})

const schema = z.object({
  source: z.enum(['database', 'parameter']).default('database'),
  workflowId: anything(),
  workflowJson: anything(),
  workflowInputs,
  fields: z.object({values: z.array(field).default([])}).prefault({}),
})

export const workflowTool = defineNode({
  type: '@n8n/n8n-nodes-langchain.toolWorkflow',
  versions: [1, 1.1, 1.2, 1.3, 2, 2.1, 2.2],
  parameters: schema,
  readsParametersOnce: true,
  tool: {
    name: ({typeVersion, parameters}) => (typeVersion < 2.2 ? `${parameters.name ?? ''}` : undefined),
    description: ({parameters}) => `${parameters.description ?? ''}`,
    inputSchema: (node) => (hasAiArguments(node) ? undefined : (statedSchema(node) ?? ONE_TEXT)),
    answer: ({typeVersion}) => (typeVersion > 2 ? 'allItems' : 'firstItem'),
    query,
  },
  callee: executeWorkflow.callee,
  issues: (node) => [...(executeWorkflow.issues?.(node) ?? []), ...schemaIssues(node)],
  async run(context) {
    const {node, effects} = context
    const {source, workflowId, workflowJson} = context.parameters.forItem(0)
    const result = await effects.runChild(0, {
      workflow: source === 'database' ? {id: workflowIdOf(workflowId)} : inline(workflowJson),
      items: [inputOf(context)],
      awaited: true,
      isOneOfMany: false,
    })
    const metadata = {subExecution: result.link}
    if (result.status === 'error') {
      // As in n8n, this one tool makes a result of its failure for a root that calls it as a function.
      if (node.typeVersion >= 2 && context.scope.toolCall?.style === 'function') {
        return {outputs: [[{json: {error: result.error.message}, error: result.error}]], metadata}
      }
      throw new NodeOperationError(result.error.message, {
        description: `It failed in execution ${result.link.executionId}.`,
      })
    }
    if (result.status !== 'success') return {outputs: [], metadata, pause: {for: 'children'}}
    if (node.typeVersion <= 2 && !result.outputs[0]?.length) {
      throw new NodeOperationError('The workflow did not return a response')
    }
    return {outputs: result.outputs, metadata}
  },
})

function inputOf(context: NodeContext<z.output<typeof schema>>): Item {
  const {node, parameters} = context
  const given = parameters.forItem(0)
  const asked = query(node, argumentsOf(context))
  const json: JsonObject = asked === undefined ? {} : {query: asked}
  if (node.typeVersion >= 2) return withMappedInputs({json}, given.workflowInputs, 0, context)
  for (const {name, type, ...values} of given.fields.values) {
    const value = (values as JsonObject)[type] ?? ''
    setField(json, name, (CONVERT[FIELD_TYPES[type]](value) ?? value) as Json)
  }
  return {json}
}

function query(node: WorkflowNode, given: JsonObject): Json | undefined {
  return hasAiArguments(node) ? given : queryOf(node, given)
}

function hasAiArguments({typeVersion, parameters}: WorkflowNode): boolean {
  return typeVersion >= 2 && Object.keys(schemaFromAi(parameters).properties).length > 0
}
