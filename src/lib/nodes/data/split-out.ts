import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {copyFields, type Json, type JsonObject, setOwn} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {mapItems} from '../shared/each-item.js'
import {getField, removeField} from '../shared/fields.js'
import {flag, missing, names} from '../shared/parameters.js'

/** Stands for an item's files in the list of fields. */
const FILES = '$binary'

export const splitOutParameters = z.object({
  fieldToSplitOut: names().transform((fields) => fields.map((field) => field.replace(/^\$json\./, ''))),
  /** Some exports leave it empty. That keeps no other fields, and leaves each entry under its field's name. */
  include: z.enum(['noOtherFields', 'allOtherFields', 'selectedOtherFields', '']).default('noOtherFields'),
  fieldsToInclude: names(),
  options: z
    .object({disableDotNotation: flag(false), destinationFieldName: names(), includeBinary: flag(false)})
    .prefault({}),
})

type Parameters = z.output<typeof splitOutParameters>

export const splitOut = defineNode({
  type: 'n8n-nodes-base.splitOut',
  versions: [1],
  parameters: splitOutParameters,
  issues: (node) => missing(node, 'fieldToSplitOut'),
  run: splitItems,
})

export function splitItems(context: NodeContext<Parameters>): NodeResult {
  const split = (item: Item, index: number): Item[] => splitItem(item, context.parameters.forItem(index))
  return {outputs: [mapItems({...context, continueOnFail: false}, split)]}
}

function splitItem(item: Item, parameters: Parameters): Item[] {
  const {fieldToSplitOut: fields, include, options} = parameters
  const destinations = options.destinationFieldName
  if (destinations.length > 0 && destinations.length !== fields.length) {
    throw new NodeOperationError('There must be as many destination fields as fields to split out', {
      parameter: 'options.destinationFieldName',
    })
  }

  const parts: Item[] = []
  const partAt = (index: number): Item => {
    parts[index] ??= {json: {}, pairedItem: item.pairedItem}
    return parts[index]
  }
  const objectsStandAlone = include === 'noOtherFields' && fields.length === 1 && destinations.length === 0
  fields.forEach((field, position) => {
    if (field === FILES) {
      for (const [index, file] of Object.entries(item.binary ?? {}).entries()) {
        partAt(index).binary = Object.fromEntries([file])
      }
      return
    }
    for (const [index, entry] of entriesOf(getField(item.json, field, !options.disableDotNotation)).entries()) {
      if (objectsStandAlone && typeof entry === 'object' && entry !== null) {
        partAt(index).json = Array.isArray(entry) ? Object.fromEntries(entry.entries()) : entry
      } else setOwn(partAt(index).json, destinations[position] ?? field, entry)
    }
  })

  const hasOthers = include === 'allOtherFields' || include === 'selectedOtherFields'
  const others = hasOthers && parts.length > 0 ? otherFields(item.json, parameters) : undefined
  for (const part of parts) {
    if (others) part.json = include === 'allOtherFields' ? copyFields(others, part.json) : copyFields(part.json, others)
    if (options.includeBinary && item.binary) part.binary ??= item.binary
  }
  return parts
}

function entriesOf(value: Json | undefined): (Json | undefined)[] {
  if (value === undefined) return []
  if (Array.isArray(value)) return value
  return typeof value === 'object' && value !== null ? Object.values(value) : [value]
}

function otherFields(json: JsonObject, parameters: Parameters): JsonObject {
  const dotNotation = !parameters.options.disableDotNotation
  if (parameters.include === 'allOtherFields') {
    const rest = {...json}
    for (const field of parameters.fieldToSplitOut) removeField(rest, field, dotNotation)
    return rest
  }
  if (parameters.fieldsToInclude.length === 0) {
    throw new NodeOperationError('No fields to include are named', {parameter: 'fieldsToInclude'})
  }
  return Object.fromEntries(parameters.fieldsToInclude.map((field) => [field, getField(json, field, dotNotation)]))
}
