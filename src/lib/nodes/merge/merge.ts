import {NodeOperationError} from '../../engine/errors.js'
import {pairWithAll} from '../../engine/lineage.js'
import type {Item} from '../../workflow/items.js'
import {defineNode, defineVersions} from '../define-node.js'
import {mergeByFields} from './by-fields.js'
import {type Clash, combine, withSuffixes} from './combine.js'
import {legacyMerge} from './legacy-merge.js'
import {countInputs, inLatestShape, type MergeParameters, mergeParameters} from './parameters.js'

type Items = readonly Item[]

const currentMerge = defineNode({
  type: 'n8n-nodes-base.merge',
  versions: [2, 2.1, 3, 3.1, 3.2],
  readsParametersOnce: true,
  parameters: mergeParameters,
  translate: inLatestShape,
  ports: (node) => ({
    inputs: countInputs(node),
    requiredInputs: node.parameters.mode === 'chooseBranch' ? [0, 1] : undefined,
  }),
  verbatim: ['query'],
  run(context) {
    const inputs: Items[] = []
    for (let input = countInputs(context.node); input > 0; input--) inputs.unshift(context.inputs[input - 1] ?? [])
    const parameters = context.parameters.forItem(0)
    if (parameters.mode !== 'combineBySql') return {outputs: mergeInputs(inputs, parameters, context.node.typeVersion)}
    return import('./by-sql.js').then(async ({mergeBySql}) => ({outputs: [await mergeBySql(inputs, context)]}))
  },
})

export const merge = defineVersions(currentMerge, legacyMerge)

function mergeInputs(inputs: Items[], parameters: MergeParameters, version: number): Items[] {
  if (parameters.mode === 'append') return [([] as Item[]).concat(...inputs)]
  if (parameters.mode === 'chooseBranch') return [chooseBranch(inputs, parameters)]
  const [first = [], second = []] = inputs
  if (parameters.combineBy === 'combineByFields') return mergeByFields(first, second, parameters, version)

  const {includeUnpaired, clashHandling} = parameters.options
  const clash = clashHandling.values
  const named = clash.resolveClash === 'addSuffix' ? inputs.map(withSuffixes) : inputs
  const ordered = clash.resolveClash === 'preferInput1' ? named.toReversed() : named
  if (parameters.combineBy === 'combineAll') return [everyCombination(ordered, clash)]
  // From version 3, fields keep the order of the inputs, and the preferred input is laid over them once more.
  if (version >= 3) return [byPosition([...named, preferredInput(inputs, clash)], includeUnpaired, clash)]
  if (first.length === 0 || second.length === 0) return [[...first, ...second]]
  return [byPosition(ordered, includeUnpaired, clash)]
}

function chooseBranch(inputs: Items[], {output, useDataOfInput}: MergeParameters): Items {
  if (output === 'empty') return [{json: {}, pairedItem: pairWithAll(inputs)}]
  const chosen = inputs[useDataOfInput - 1]
  if (chosen) return chosen
  throw new NodeOperationError(`There is no input ${useDataOfInput}`, {parameter: 'useDataOfInput'})
}

function everyCombination([first = [], second = []]: Items[], clash: Clash): Items {
  return first.flatMap((left) => second.map((right) => combine([left, right], clash)))
}

function byPosition(inputs: Items[], includeUnpaired: boolean, clash: Clash): Items {
  const lengths = inputs.map((items) => items.length)
  const length = includeUnpaired ? Math.max(...lengths) : Math.min(...lengths)
  const combined: Item[] = []
  for (let index = 0; index < length; index++) {
    const row = inputs.map((items) => items[index]).filter((item) => item !== undefined)
    combined.push(combine(row, clash))
  }
  return combined
}

function preferredInput(inputs: Items[], {resolveClash}: Clash): Items {
  const number = Number(/^preferInput(\d+)$/.exec(resolveClash)?.[1] ?? inputs.length)
  return inputs[number - 1] ?? []
}
