import isEqual from 'lodash-es/isEqual.js'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {type JsonObject, setOwn} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import {isFuzzyEqual, type MatchRules, matchItems} from '../merge/match.js'
import {getField, removeField, requireField} from '../shared/fields.js'
import {flag, listOf, names, text} from '../shared/parameters.js'
import {describeDifferences} from './differences.js'

const common = z.object({
  mergeByFields: z.object({values: listOf({field1: text(), field2: text()})}).prefault({}),
  fuzzyCompare: flag(false),
  preferWhenMix: z.enum(['input1', 'input2']).default('input1'),
  exceptWhenMix: names(),
  options: z
    .object({
      skipFields: names(),
      fuzzyCompare: flag(false),
      disableDotNotation: flag(false),
      multipleMatches: z.enum(['first', 'all']).default('first'),
    })
    .prefault({}),
})
const resolutions = z.enum(['preferInput1', 'preferInput2', 'mix', 'includeBoth'])

type Parameters = z.output<typeof common> & {resolve: z.output<typeof resolutions>}

export const compareDatasets = defineNode({
  type: 'n8n-nodes-base.compareDatasets',
  versions: [1, 2, 2.1, 2.2, 2.3],
  readsParametersOnce: true,
  ports: () => ({inputs: 2, outputs: 4}),
  parameters: (version) => common.extend({resolve: resolutions.default(version <= 2 ? 'preferInput2' : 'includeBoth')}),
  run: compare,
})

/** The outputs are: only in the first input, the same, different, and only in the second. */
function compare(context: NodeContext<Parameters>): NodeResult {
  const parameters = context.parameters.forItem(0)
  const version = context.node.typeVersion
  const rules = matchRules(parameters, version)
  const dataset = (input: number, fields: readonly string[]): Item[] => {
    const items = (context.inputs[input] ?? []).filter(({json}) => Object.keys(json).length > 0)
    if (version < 2.2 && items.length > 0) {
      for (const field of fields) requireField(items, field, rules.dotNotation, 'mergeByFields')
    }
    return items
  }
  const matches = matchItems(dataset(0, rules.leftFields), dataset(1, rules.rightFields), rules)

  const same: Item[] = []
  const different: Item[] = []
  const compared = ({json}: Item): JsonObject => without(json, parameters.options.skipFields, rules.dotNotation)
  for (const {left, rights} of matches.pairs) {
    let twin: Item | undefined
    for (const right of rights) {
      if (areSame(compared(left), compared(right), rules.isFuzzy)) twin ??= right
      else if (parameters.resolve === 'mix') different.push(mix(left, right, parameters))
      else different.push(resolve(left, right, parameters, rules, version))
    }
    if (twin) same.push(rules.isFuzzy && parameters.resolve === 'preferInput2' ? twin : left)
  }
  const outputs = [matches.unmatchedLeft, same, different, matches.unmatchedRight]
  const revisesInput = parameters.resolve === 'mix' && parameters.exceptWhenMix.length > 0 && different.length > 0
  return {outputs, metadata: revisesInput ? {revisedInputAt: outputs.indexOf(different)} : undefined}
}

function matchRules({mergeByFields: {values}, fuzzyCompare, options}: Parameters, version: number): MatchRules {
  if (values.length === 0 || values.some(({field1, field2}) => field1 === '' || field2 === '')) {
    throw new NodeOperationError('Name the fields to match in both inputs', {parameter: 'mergeByFields'})
  }
  return {
    leftFields: values.map(({field1}) => field1),
    rightFields: values.map(({field2}) => field2),
    dotNotation: !options.disableDotNotation,
    isFuzzy: version === 1 ? options.fuzzyCompare : fuzzyCompare,
    firstOnly: options.multipleMatches === 'first',
  }
}

function without(json: JsonObject, fields: readonly string[], dotNotation: boolean): JsonObject {
  const rest = {...json}
  for (const field of fields) removeField(rest, field, dotNotation)
  return rest
}

/** As in n8n, a fuzzy comparison overlooks the fields that only the second item has. */
function areSame(left: JsonObject, right: JsonObject, isFuzzy: boolean): boolean {
  if (!isFuzzy) return isEqual(left, right)
  return Object.entries(left).every(([name, value]) => isFuzzyEqual(value, getField(right, name, false)))
}

function resolve(left: Item, right: Item, parameters: Parameters, rules: MatchRules, version: number): Item {
  if (parameters.resolve === 'preferInput1') return left
  if (parameters.resolve === 'preferInput2') return right
  const json = describeDifferences(left.json, right.json, {...rules, version, skip: parameters.options.skipFields})
  return {json, pairedItem: [left.pairedItem, right.pairedItem].flat() as Item['pairedItem']}
}

function mix(left: Item, right: Item, parameters: Parameters): Item {
  const [preferred, other] = parameters.preferWhenMix === 'input1' ? [left, right] : [right, left]
  const json = {...preferred.json}
  for (const field of parameters.exceptWhenMix) {
    setOwn(json, field, getField(other.json, field, !parameters.options.disableDotNotation) ?? null)
  }
  return {...preferred, json}
}
