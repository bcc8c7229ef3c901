import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {aggregateItems, aggregateParameters} from '../data/aggregate.js'
import {splitItems, splitOutParameters} from '../data/split-out.js'
import {defineNode} from '../define-node.js'
import {getField, requireField} from '../shared/fields.js'
import {missing} from '../shared/parameters.js'
import {itemListsStyle} from './item-lists-summary.js'
import {limitItems, limitParameters} from './limit.js'
import {duplicateParameters, removeDuplicateItems} from './remove-duplicates.js'
import {sortItems, sortParameters} from './sort.js'
import {summarizeItems, summarizeParameters} from './summarize.js'

/** Each operation later became a node. Its parameters lie under its name, in that node's shape. */
const operations = z.object({
  concatenateItems: aggregateParameters.prefault({}),
  limit: limitParameters.prefault({}),
  removeDuplicates: duplicateParameters.prefault({}),
  sort: sortParameters.prefault({}),
  splitOutItems: splitOutParameters.prefault({}),
  summarize: summarizeParameters.prefault({}),
})

type Operations = z.output<typeof operations>
type Context<Name extends keyof Operations> = NodeContext<Operations[Name]>

export const itemLists = defineNode({
  type: 'n8n-nodes-base.itemLists',
  versions: [1, 2, 2.1, 2.2, 3, 3.1],
  translate,
  parameters: operations.extend({operation: operations.keyof()}),
  issues: (node) => (operationOf(node) === 'splitOutItems' ? missing(node, 'fieldToSplitOut') : []),
  run(context) {
    const version = context.node.typeVersion
    const as = <Name extends keyof Operations>(name: Name): Context<Name> => ({
      ...context,
      parameters: {forItem: (index) => (context.parameters.forItem(index) as Operations)[name]},
    })
    switch (context.parameters.forItem(0).operation) {
      case 'concatenateItems':
        return concatenate(as('concatenateItems'), version)
      case 'limit':
        return limitItems(as('limit'))
      case 'removeDuplicates':
        return removeDuplicateItems(as('removeDuplicates'), version < 3.1 ? 'nothing' : 'anyType')
      case 'sort':
        return sortItems(as('sort'))
      case 'splitOutItems':
        return split(as('splitOutItems'), version)
      case 'summarize':
        return summarizeItems(as('summarize'), itemListsStyle(version))
    }
  },
})

function operationOf({parameters: {operation = 'splitOutItems'}}: WorkflowNode): string {
  return operation === 'aggregateItems' ? 'concatenateItems' : String(operation)
}

function translate(node: WorkflowNode): JsonObject {
  const operation = operationOf(node)
  const parameters = {...node.parameters}
  for (const name of ['fieldsToInclude', 'fieldsToExclude', 'fieldsToCompare']) {
    const list = parameters[name]
    if (isJsonObject(list)) parameters[name] = entriesOf(list.fields).map(({fieldName = ''}) => fieldName)
  }
  // The first version splits one field, whose name may hold a comma.
  if (node.typeVersion === 1) parameters.fieldToSplitOut = [parameters.fieldToSplitOut ?? '']
  if (isJsonObject(parameters.fieldsToSummarize)) {
    // Counts never include empty values here.
    const values = entriesOf(parameters.fieldsToSummarize.values).map((entry) =>
      String(entry.aggregation ?? 'count').startsWith('count') ? {...entry, includeEmpty: false} : entry,
    )
    parameters.fieldsToSummarize = {values}
  }
  return {operation, [operation]: parameters}
}

function entriesOf(list: Json | undefined): JsonObject[] {
  return Array.isArray(list) ? list.filter(isJsonObject) : []
}

function concatenate(context: Context<'concatenateItems'>, version: number): NodeResult {
  const {aggregate, fieldsToAggregate, options} = context.parameters.forItem(0)
  if (version <= 2 && aggregate === 'aggregateIndividualFields') {
    for (const {fieldToAggregate} of fieldsToAggregate.fieldToAggregate) {
      requireField(context.items, fieldToAggregate, !options.disableDotNotation, 'fieldsToAggregate')
    }
  }
  const result = aggregateItems(context)
  if (version > 1 || aggregate === 'aggregateIndividualFields') return result
  return {outputs: result.outputs.map((items) => items.map(({json}) => ({json, pairedItem: {item: 0}})))}
}

function split(context: Context<'splitOutItems'>, version: number): NodeResult {
  if (version < 2.2) for (const index of context.items.keys()) requireSplittable(context, index, version)
  const result = splitItems(context)
  if (version > 1) return result
  return {outputs: result.outputs.map((parts) => parts.map((part) => inFirstVersionShape(part, context)))}
}

function requireSplittable({items, parameters}: Context<'splitOutItems'>, itemIndex: number, version: number): void {
  const {fieldToSplitOut, options} = parameters.forItem(itemIndex)
  for (const field of fieldToSplitOut) {
    const value = getField(items[itemIndex]?.json ?? {}, field, !options.disableDotNotation)
    if (value === undefined && version > 2) continue
    if (version === 1 ? Array.isArray(value) : typeof value === 'object' && value !== null) continue
    const problem = value === undefined ? 'is missing' : 'is not a list'
    throw new NodeOperationError(`The field '${field}' ${problem}`, {itemIndex, parameter: 'fieldToSplitOut'})
  }
}

/** The first version makes an empty item of a null, and puts the selected fields before the one that was split. */
function inFirstVersionShape(part: Item, {parameters}: Context<'splitOutItems'>): Item {
  const {include, fieldToSplitOut, options} = parameters.forItem((part.pairedItem as {item: number}).item)
  const [first, ...others] = Object.entries(part.json)
  if (!first || include === 'allOtherFields') return part
  if (include === 'selectedOtherFields') return {...part, json: Object.fromEntries([...others, first])}
  const isBareNull = first[0] === fieldToSplitOut[0] && first[1] === null && others.length === 0
  return isBareNull && options.destinationFieldName.length === 0 ? {...part, json: {}} : part
}
