import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {pairWithAll} from '../../engine/lineage.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {type Json, type JsonObject, setOwn} from '../../support/json.js'
import type {BinaryData, Item, PairedItem} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {getField, lastStep, setField} from '../shared/fields.js'
import {flag, listOf, names, text} from '../shared/parameters.js'

export const aggregateParameters = z.object({
  aggregate: z.enum(['aggregateIndividualFields', 'aggregateAllItemData']).default('aggregateIndividualFields'),
  fieldsToAggregate: z
    .object({fieldToAggregate: listOf({fieldToAggregate: text(), renameField: flag(false), outputFieldName: text()})})
    .prefault({fieldToAggregate: [{}]}),
  destinationFieldName: text('data'),
  include: z.enum(['allFields', 'specifiedFields', 'allFieldsExcept']).default('allFields'),
  fieldsToInclude: names(),
  fieldsToExclude: names(),
  options: z
    .object({
      disableDotNotation: flag(false),
      mergeLists: flag(false),
      keepMissing: flag(false),
      includeBinaries: flag(false),
      keepOnlyUnique: flag(false),
    })
    .prefault({}),
})

type Parameters = z.output<typeof aggregateParameters>
type Gathered = Item & {pairedItem: PairedItem[]}

export const aggregate = defineNode({
  type: 'n8n-nodes-base.aggregate',
  versions: [1],
  readsParametersOnce: true,
  parameters: aggregateParameters,
  run: aggregateItems,
})

export function aggregateItems(context: NodeContext<Parameters>): NodeResult {
  const {items} = context
  const parameters = context.parameters.forItem(0)
  const gather = parameters.aggregate === 'aggregateAllItemData' ? gatherItems : gatherFields
  const result = gather(items, parameters)
  if (parameters.options.includeBinaries) {
    const files = result.pairedItem.flatMap(({item}) => Object.entries(items[item]?.binary ?? {}))
    if (files.length > 0) result.binary = numberClashes(parameters.options.keepOnlyUnique ? distinct(files) : files)
  }
  return {outputs: [[result]]}
}

function gatherFields(items: readonly Item[], {fieldsToAggregate, options}: Parameters): Gathered {
  const fields = fieldsToAggregate.fieldToAggregate
  const parameter = 'fieldsToAggregate'
  if (fields.length === 0) throw new NodeOperationError('No fields to aggregate are named', {parameter})
  const dotNotation = !options.disableDotNotation
  const json: JsonObject = {}
  const taken = new Set<string>()
  for (const {fieldToAggregate: field, renameField, outputFieldName} of fields) {
    const name = renameField ? outputFieldName : field
    if (taken.has(name)) throw new NodeOperationError(`The output field '${name}' is used more than once`, {parameter})
    taken.add(name)
    if (field === '') continue
    const destination = (renameField && outputFieldName) || lastStep(field, dotNotation)
    setField(json, destination, valuesOf(items, field, options), dotNotation)
  }
  return {json, pairedItem: pairWithAll([items])}
}

function valuesOf(items: readonly Item[], field: string, options: Parameters['options']): Json[] {
  const {disableDotNotation, keepMissing, mergeLists} = options
  const values: Json[] = []
  for (const {json} of items) {
    const value = getField(json, field, !disableDotNotation) ?? null
    if (Array.isArray(value)) {
      const entries = keepMissing ? value : value.filter((entry) => entry !== null)
      if (mergeLists) for (const entry of entries) values.push(entry)
      else values.push(entries)
    } else if (keepMissing || value !== null) values.push(value)
  }
  return values
}

function gatherItems(items: readonly Item[], parameters: Parameters): Gathered {
  const only = parameters.include === 'specifiedFields' ? parameters.fieldsToInclude : []
  const except = parameters.include === 'allFieldsExcept' ? parameters.fieldsToExclude : []
  const isKept = ([name]: [string, unknown]): boolean =>
    only.length > 0 ? only.includes(name) : !except.includes(name)
  const keepsAll = only.length === 0 && except.length === 0
  const rows: JsonObject[] = []
  const pairedItem: PairedItem[] = []
  items.forEach(({json}, item) => {
    const row = keepsAll ? json : Object.fromEntries(Object.entries(json).filter(isKept))
    if (!keepsAll && Object.keys(row).length === 0) return
    rows.push(row)
    pairedItem.push({item})
  })
  return {json: {[parameters.destinationFieldName]: rows}, pairedItem}
}

/** As in n8n, files count as the same when they are of one type and size. Their content is not compared. */
function distinct(files: [string, BinaryData][]): [string, BinaryData][] {
  const seen = new Set<string>()
  return files.filter(([, {mimeType, fileType, fileSize, fileExtension}]) => {
    const look = JSON.stringify([mimeType, fileType, fileSize, fileExtension])
    return !seen.has(look) && seen.add(look)
  })
}

/** `data`, `data_1`, `data_2`. */
function numberClashes(files: [string, BinaryData][]): Record<string, BinaryData> {
  const binary: Record<string, BinaryData> = {}
  const lastNumbers = new Map<string, number>()
  for (const [name, file] of files) {
    let key = name
    while (Object.hasOwn(binary, key)) {
      const number = (lastNumbers.get(name) ?? 0) + 1
      lastNumbers.set(name, number)
      key = `${name}_${number}`
    }
    setOwn(binary, key, file)
  }
  return binary
}
