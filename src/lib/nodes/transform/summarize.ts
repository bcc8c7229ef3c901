import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {pairWithAll} from '../../engine/lineage.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {Item, PairedItem} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {CONVERT} from '../shared/convert.js'
import {getField, requireField} from '../shared/fields.js'
import {flag, listOf, names} from '../shared/parameters.js'
import {type Aggregation, aggregateField, aggregationShape, resultName} from './aggregations.js'

export const summarizeParameters = z.object({
  fieldsToSummarize: z.object({values: listOf(aggregationShape)}).prefault({}),
  fieldsToSplitBy: names(),
  options: z
    .object({
      continueIfFieldNotFound: flag(false),
      disableDotNotation: flag(false),
      outputFormat: z.enum(['separateItems', 'singleItem']).default('separateItems'),
      skipEmptySplitFields: flag(false),
    })
    .prefault({}),
})

type Parameters = z.output<typeof summarizeParameters>
type Value = Json | undefined
export type Field = readonly [name: string, value: Value]
export type Group = readonly [key: Value, items: Item[]]

/** The points in which the versions of Summarize and of Item Lists differ. */
export interface SummaryStyle {
  /** Whether a field that no item has fails the node. */
  readonly requiresFields: boolean
  readonly comparesOnlyNumbers?: boolean
  /** What items are grouped by, given their value of a field to split by. */
  keyOf(value: Value): Value
  arrange?(groups: Group[]): Group[]
  /** Makes a row of one group's results and its keys, which come outermost first. */
  row(results: readonly Field[], keys: readonly Field[]): JsonObject
}

export const summarize = defineNode({
  type: 'n8n-nodes-base.summarize',
  versions: [1, 1.1],
  readsParametersOnce: true,
  parameters: summarizeParameters,
  run(context) {
    const isFirstVersion = context.node.typeVersion === 1
    return summarizeItems(context, {
      requiresFields: isFirstVersion && !context.parameters.forItem(0).options.continueIfFieldNotFound,
      keyOf: (value) => (isFirstVersion || (typeof value === 'object' && value) ? CONVERT.string(value) : value),
      row: (results, keys) =>
        Object.fromEntries([...results, ...[...keys].reverse()].map(([name, value]) => [plainName(name), value])),
    })
  },
})

/** A name that an expression can reach with a dot. */
export function plainName(name: string): string {
  return name.replace(/["[\]]/g, '').replace(/[ .]/g, '_')
}

export function summarizeItems(context: NodeContext<Parameters>, style: SummaryStyle): NodeResult {
  const {items} = context
  const {fieldsToSummarize, fieldsToSplitBy, options} = context.parameters.forItem(0)
  const dotNotation = !options.disableDotNotation
  const aggregations = checked(fieldsToSummarize.values, items, style, dotNotation)
  const rules = {dotNotation, comparesOnlyNumbers: style.comparesOnlyNumbers}
  const resultsOf = (group: readonly Item[]): Field[] =>
    aggregations.map((entry) => [resultName(entry), aggregateField(group, entry, rules)])

  const split = (group: readonly Item[], field: string): Group[] => {
    const groups = new Map<Value, Item[]>()
    for (const item of group) {
      const key = style.keyOf(getField(item.json, field, dotNotation))
      if (options.skipEmptySplitFields && !key && key !== 0) continue
      if (!groups.get(key)?.push(item)) groups.set(key, [item])
    }
    return style.arrange?.([...groups]) ?? [...groups]
  }
  const tree = (group: readonly Item[], depth: number): JsonObject => {
    const field = fieldsToSplitBy[depth]
    if (field === undefined) return style.row(resultsOf(group), [])
    return Object.fromEntries(split(group, field).map(([key, members]) => [key, tree(members, depth + 1)]))
  }
  const rows = (group: readonly Item[], keys: readonly Field[]): Item[] => {
    const field = fieldsToSplitBy[keys.length]
    if (field !== undefined) return split(group, field).flatMap(([key, part]) => rows(part, [...keys, [field, key]]))
    return [{json: style.row(resultsOf(group), keys), pairedItem: group.map((item) => item.pairedItem as PairedItem)}]
  }

  if (options.outputFormat === 'separateItems') return {outputs: [rows(items, [])]}
  return {outputs: [[{json: tree(items, 0), pairedItem: pairWithAll([items])}]]}
}

function checked(entries: Aggregation[], items: readonly Item[], style: SummaryStyle, dots: boolean): Aggregation[] {
  const parameter = 'fieldsToSummarize'
  if (entries.every(({field}) => field === '')) {
    throw new NodeOperationError('No fields to summarize are named', {parameter})
  }
  if (style.requiresFields) for (const {field} of entries) requireField(items, field, dots, parameter)
  return entries
}
