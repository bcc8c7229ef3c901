import {distance} from 'fastest-levenshtein'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type JsonObject, setOwn} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {defineNode} from '../define-node.js'
import {CONVERT} from '../shared/convert.js'
import {anything, listOf, text} from '../shared/parameters.js'

const JUDGED_BY_A_MODEL = ['correctness', 'helpfulness']

const parameters = z.object({
  operation: z.enum(['setInputs', 'setOutputs', 'setMetrics', 'checkIfEvaluating']).default('setOutputs'),
  metrics: z.object({assignments: listOf({name: text(), value: anything()})}).prefault({}),
  expectedAnswer: text(),
  actualAnswer: text(),
  expectedTools: text(),
  intermediateSteps: anything(),
  options: z.object({metricName: text()}).prefault({}),
})

type Parameters = z.output<typeof parameters>

const metricOf = ({typeVersion, parameters: {metric = 'correctness'}}: WorkflowNode): string =>
  typeVersion < 4.7 ? 'customMetrics' : `${metric}`

/** `baton evaluate` starts here, with a case's input in the place of a dataset's row. */
export const evaluationTrigger = defineNode({
  type: 'n8n-nodes-base.evaluationTrigger',
  versions: [4.6, 4.7],
  trigger: {kind: 'evaluation'},
  translate: () => ({}),
  ports: () => ({inputs: 0}),
  run: ({items}) => ({outputs: [items]}),
})

/** It writes to no dataset. */
export const evaluation = defineNode({
  type: 'n8n-nodes-base.evaluation',
  versions: [4.6, 4.7, 4.8],
  parameters,
  ports: ({parameters: {operation}}) => ({outputs: operation === 'checkIfEvaluating' ? 2 : 1}),
  unsupported: (node) =>
    node.parameters.operation === 'setMetrics' && JUDGED_BY_A_MODEL.includes(metricOf(node))
      ? [`a metric that a model judges (${metricOf(node)})`]
      : [],
  run({node, items, parameters, host}) {
    const {operation} = parameters.forItem(0)
    if (operation === 'checkIfEvaluating')
      return {outputs: host.execution.mode === 'evaluation' ? [items, []] : [[], items]}
    if (operation !== 'setMetrics') return {outputs: [items]}
    return {
      outputs: [
        items.map((_, item) => ({json: measure(metricOf(node), parameters.forItem(item), item), pairedItem: {item}})),
      ],
    }
  },
})

function measure(metric: string, given: Parameters, itemIndex: number): JsonObject {
  if (metric === 'customMetrics') return customMetrics(given, itemIndex)
  const named = (usual: string, score: number): JsonObject => ({[given.options.metricName || usual]: score})
  if (metric === 'toolsUsed') return named('Tools Used', shareOfToolsUsed(given, itemIndex))
  const [expected, actual] = [given.expectedAnswer.trim(), given.actualAnswer.trim()]
  if (!expected || !actual)
    throw new NodeOperationError(`The ${expected ? 'actual' : 'expected'} answer is missing`, {itemIndex})
  if (metric === 'categorization') return named('Categorization', Number(expected === actual))
  return named('String similarity', 1 - distance(expected, actual) / Math.max(expected.length, actual.length))
}

function customMetrics({metrics}: Parameters, itemIndex: number): JsonObject {
  const json: JsonObject = {}
  for (const {name, value} of metrics.assignments) {
    const score = CONVERT.number(value)
    if (!name || score === undefined)
      throw new NodeOperationError(`The metric '${name}' needs a name and a number`, {itemIndex})
    setOwn(json, name, score)
  }
  return json
}

function shareOfToolsUsed({expectedTools, intermediateSteps: steps}: Parameters, itemIndex: number): number {
  const plain = (name: unknown): string => `${name}`.trim().toLowerCase().replace(/\s+/g, '_')
  const expected = expectedTools.split(',').map(plain).filter(Boolean)
  if (expected.length === 0 || !Array.isArray(steps)) {
    throw new NodeOperationError('It needs the names of the expected tools, and the intermediate steps of an Agent', {
      itemIndex,
    })
  }
  const used = steps.map((step) => plain(isJsonObject(step) && isJsonObject(step.action) && step.action.tool))
  return expected.filter((name) => used.includes(name)).length / expected.length
}
