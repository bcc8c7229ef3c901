import {NodeOperationError} from '../../engine/errors.js'
import type {NodeNeeds, NodeType} from '../../engine/node-type.js'
import {isExpression} from '../../expressions/template.js'
import {isJsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {missing} from '../shared/parameters.js'
import {type Context, referenceOf} from './calls.js'
import {parameters, translate} from './parameters.js'
import {rowOperations} from './row-operations.js'
import {tableOperations} from './table-operations.js'

const DESCRIPTION = 'Permanently save data across workflow executions in a table'

/** What the editor calls each operation, which is what a model is told. */
const ACTIONS: Readonly<Record<string, string>> = {
  'row deleteRows': 'Delete row(s)',
  'row get': 'Get row(s)',
  'row rowExists': 'If row exists',
  'row rowNotExists': 'If row does not exist',
  'row insert': 'Insert row',
  'row update': 'Update row(s)',
  'row upsert': 'Upsert row(s)',
  'table clear': 'Clear a data table',
  'table create': 'Create a data table',
  'table delete': 'Delete a data table',
  'table list': 'List data tables',
  'table update': 'Rename a data table',
}

export const dataTable: NodeType = defineNode({
  type: 'n8n-nodes-base.dataTable',
  versions: [1, 1.1],
  parameters,
  translate,
  verbatim: ['dataTableId.cachedResultName', 'columns.schema'],
  isBrief: true,
  issues,
  needs,
  async run(context) {
    const {resource, operation} = context.parameters.forItem(0)
    const operations: Record<string, (context: Context) => Promise<Item[]>> =
      resource === 'row' ? rowOperations : tableOperations
    const run = Object.hasOwn(operations, operation) && operations[operation]
    if (!run)
      throw new NodeOperationError(`There is no operation "${operation}" on a ${resource}`, {parameter: 'operation'})
    return {outputs: [await run(context)]}
  },
})

export const dataTableTool: NodeType = {...dataTable, type: 'n8n-nodes-base.dataTableTool', tool: {description}}

function issues(node: WorkflowNode): string[] {
  const {resource = 'row', operation, dataTableId, filters} = translate(node)
  if (resource === 'table' && operation === 'list') return []
  if (resource === 'table' && operation === 'create') return missing(node, 'tableName')
  const {value = '', cachedResultName = ''} = isJsonObject(dataTableId) ? dataTableId : {}
  const found = missing({...node, parameters: {dataTableId: value || cachedResultName}}, 'dataTableId')
  if (resource === 'table') return operation === 'update' ? [...found, ...missing(node, 'newName')] : found
  const conditions = isJsonObject(filters) ? filters.conditions : filters
  const hasNone = !conditions || (Array.isArray(conditions) && conditions.length === 0)
  return hasNone && operation !== 'insert' && operation !== 'get'
    ? [...found, 'it needs at least one condition']
    : found
}

function needs(node: WorkflowNode): NodeNeeds {
  const {resource, operation, tableName, dataTableId} = translate(node)
  if (resource === 'table') return operation === 'create' ? {makesTable: `${tableName}`.trim()} : {}
  const {data} = parameters.shape.dataTableId.safeParse(dataTableId)
  const isKnown = data && (data.value || data.cachedResultName) && !isExpression(data.value)
  return isKnown ? {table: referenceOf({dataTableId: data})} : {}
}

function description(node: WorkflowNode): string {
  const {resource = 'row', operation, descriptionType, toolDescription} = translate(node)
  if (descriptionType === 'manual')
    return (typeof toolDescription === 'string' && toolDescription.trim()) || DESCRIPTION
  const action = ACTIONS[`${resource} ${operation}`]
  return action ? `${action} in Data table` : DESCRIPTION
}
