import uniqBy from 'lodash-es/uniqBy.js'
import {z} from 'zod'
import {NodeOperationError, toRunError} from '../../engine/errors.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode, defineVersions} from '../define-node.js'
import {getField, setField} from '../shared/fields.js'
import {flatten} from '../shared/flatten.js'
import {flag, missing, names} from '../shared/parameters.js'
import {compareKeyed, type Keyed} from './ordering.js'
import {clearHistory, historyParameters, removeSeenItems} from './seen-before.js'

const comparisonOptions = z.object({disableDotNotation: flag(false), removeOtherFields: flag(false)})

export const duplicateParameters = z.object({
  compare: z.enum(['allFields', 'allFieldsExcept', 'selectedFields']).default('allFields'),
  fieldsToExclude: names(),
  fieldsToCompare: names(),
  options: comparisonOptions.prefault({}),
})

type Parameters = z.output<typeof duplicateParameters>

/** What may stand in one field beside values of a single type. */
export type Tolerance = 'nothing' | 'null' | 'anyType'

const type = 'n8n-nodes-base.removeDuplicates'

const withinInput = defineNode({
  type,
  versions: [1, 1.1],
  readsParametersOnce: true,
  parameters: duplicateParameters,
  run: (context) => removeDuplicateItems(context, context.node.typeVersion === 1 ? 'nothing' : 'null'),
})

const withHistory = defineNode({
  type,
  versions: [2],
  parameters: z.object({
    ...duplicateParameters.shape,
    ...historyParameters.shape,
    operation: z
      .enum(['removeDuplicateInputItems', 'removeItemsSeenInPreviousExecutions', 'clearDeduplicationHistory'])
      .default('removeDuplicateInputItems'),
    options: comparisonOptions.extend(historyParameters.shape.options.unwrap().shape).prefault({}),
  }),
  issues(node) {
    const {operation, logic = 'removeItemsWithAlreadySeenKeyValues'} = node.parameters
    const isByKey =
      operation === 'removeItemsSeenInPreviousExecutions' && logic === 'removeItemsWithAlreadySeenKeyValues'
    return isByKey ? missing(node, 'dedupeValue') : []
  },
  run(context) {
    const {operation} = context.parameters.forItem(0)
    if (operation === 'removeItemsSeenInPreviousExecutions') return removeSeenItems(context)
    if (operation === 'clearDeduplicationHistory') return clearHistory(context)
    try {
      return removeDuplicateItems(context, 'null')
    } catch (error) {
      if (!context.continueOnFail) throw error
      return {outputs: [[{json: {}, error: toRunError(error, context.node)}]]}
    }
  },
})

export const removeDuplicates = defineVersions(withinInput, withHistory)

export function removeDuplicateItems(context: NodeContext<Parameters>, tolerance: Tolerance): NodeResult {
  const {items} = context
  const parameters = context.parameters.forItem(0)
  const hasOptions = parameters.compare !== 'allFields'
  const dotNotation = !(hasOptions && parameters.options.disableDotNotation)
  const fields = fieldsToCompare(items, parameters, dotNotation)
  const keyed = items.map((item) => ({item, values: fields.map((field) => getField(item.json, field, dotNotation))}))
  for (const [position, field] of fields.entries()) requireAlike(keyed, position, field, tolerance)

  const kept = tolerance === 'anyType' ? uniqBy(keyed, ({values}) => JSON.stringify(values)) : distinctBySorting(keyed)
  const trims = hasOptions && parameters.options.removeOtherFields
  return {outputs: [kept.map(({item}) => (trims ? withOnly(item, fields) : item))]}
}

/** Like n8n, compares neighbours after sorting. Objects have no order, so equal ones that lie apart both stay. */
function distinctBySorting(keyed: readonly Keyed[]): Keyed[] {
  const sorted = [...keyed].sort(compareKeyed)
  const repeats = new Set(sorted.slice(1).filter((entry, index) => compareKeyed(sorted[index] as Keyed, entry) === 0))
  return keyed.filter((entry) => !repeats.has(entry))
}

function fieldsToCompare(items: readonly Item[], parameters: Parameters, dotNotation: boolean): string[] {
  if (parameters.compare === 'selectedFields') return named(parameters, 'fieldsToCompare')
  const fields = new Set<string>()
  for (const {json} of items) {
    for (const field of dotNotation ? flatten(json).keys() : Object.keys(json)) fields.add(field)
  }
  if (parameters.compare === 'allFieldsExcept') {
    for (const field of named(parameters, 'fieldsToExclude')) fields.delete(field)
  }
  // Failing here spares a table of every item by every field, which items with fields of their own would make huge.
  for (const field of fields) {
    const itemIndex = items.findIndex(({json}) => getField(json, field, dotNotation) === undefined)
    if (itemIndex >= 0) throw missingField(field, itemIndex)
  }
  return [...fields]
}

function named(parameters: Parameters, parameter: 'fieldsToCompare' | 'fieldsToExclude'): string[] {
  if (parameters[parameter].length === 0) throw new NodeOperationError('No fields are named', {parameter})
  return parameters[parameter]
}

function missingField(field: string, itemIndex: number): Error {
  return new NodeOperationError(`'${field}' field is missing from some input items`, {itemIndex, parameter: 'compare'})
}

function requireAlike(keyed: readonly Keyed[], position: number, field: string, tolerance: Tolerance): void {
  let type: string | undefined
  for (const [itemIndex, {values}] of keyed.entries()) {
    const value = values[position]
    if (value === undefined) throw missingField(field, itemIndex)
    if (tolerance === 'anyType' || (tolerance === 'null' && value === null)) continue
    type ??= typeof value
    if (typeof value !== type) {
      const message = `The field '${field}' is of type ${typeof value} here, but of type ${type} in an earlier item`
      throw new NodeOperationError(message, {itemIndex, parameter: 'compare'})
    }
  }
}

function withOnly(item: Item, fields: readonly string[]): Item {
  const json: JsonObject = {}
  for (const field of fields) setField(json, field, getField(item.json, field), !Object.hasOwn(item.json, field))
  return {json, pairedItem: item.pairedItem}
}
