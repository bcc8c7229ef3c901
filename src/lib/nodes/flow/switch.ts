import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {type Route, routeItems} from '../conditions/route.js'
import {conditionsHold, typedConditions} from '../conditions/typed.js'
import {compare, type DataType, UNTYPED_DEFAULTS} from '../conditions/untyped.js'
import {defineNode, defineVersions} from '../define-node.js'
import {anything, flag, listOf} from '../shared/parameters.js'

const type = 'n8n-nodes-base.switch'
const USUAL_OUTPUTS = 4
const MAX_OUTPUTS = 1000
const NOWHERE: Route = []
const mode = z.enum(['rules', 'expression']).default('rules')
const outputCount = z.coerce.number().int().min(0).max(MAX_OUTPUTS).default(USUAL_OUTPUTS)

/** Versions 1 and 2 compare one value with that of each rule. In version 1 a rule names one of four outputs. */
const byValue = defineNode({
  type,
  versions: [1, 2],
  isBrief: true,
  ports: (node) => ({outputs: countOutputs(node)}),
  translate: withDefaultsOfDataType,
  parameters: z.object({
    mode,
    output: anything(0),
    outputsAmount: outputCount,
    dataType: z.enum(['boolean', 'dateTime', 'number', 'string']).default('number'),
    value1: anything(),
    rules: z.object({rules: listOf({operation: z.string(), value2: anything(), output: anything(0)})}),
    fallbackOutput: anything(-1),
  }),
  run(context) {
    const {node} = context
    const first = context.parameters.forItem(0)
    const outputs = node.typeVersion === 2 && first.mode === 'expression' ? first.outputsAmount : countOutputs(node)
    return routeItems(context, {
      outputs,
      onFailure: reportOnFirstOutput,
      choose(parameters, patterns) {
        if (parameters.mode === 'expression') return existingOutput(parameters.output, outputs)
        const {dataType, value1, rules} = parameters
        const match = rules.rules.findIndex(({operation, value2}) =>
          compare(dataType, {value1, operation, value2}, patterns),
        )
        if (match >= 0) return existingOutput(node.typeVersion === 1 ? rules.rules[match]?.output : match, outputs)
        return parameters.fallbackOutput === -1 ? NOWHERE : existingOutput(parameters.fallbackOutput, outputs)
      },
    })
  },
})

const byConditions = defineNode({
  type,
  versions: [3, 3.1, 3.2, 3.3, 3.4],
  ports: (node) => ({outputs: countOutputs(node)}),
  parameters: z.object({
    mode,
    numberOutputs: outputCount,
    output: anything(),
    rules: z.object({values: listOf({conditions: typedConditions})}).prefault({
      values: [{conditions: {conditions: [{leftValue: '', operator: {type: 'string', operation: 'equals'}}]}}],
    }),
    options: z.object({fallbackOutput: anything('none'), allMatchingOutputs: flag(false)}).prefault({}),
  }),
  run(context) {
    const {timezone} = context.scope.execution
    const first = context.parameters.forItem(0)
    const outputs = first.mode === 'expression' ? first.numberOutputs : countOutputs(context.node)
    return routeItems(context, {
      outputs,
      onFailure: reportOnFirstOutput,
      choose(parameters, patterns, itemIndex) {
        if (parameters.mode === 'expression') return existingOutput(parameters.output, outputs)
        const {allMatchingOutputs, fallbackOutput} = parameters.options
        const matches: number[] = []
        for (const [output, {conditions}] of parameters.rules.values.entries()) {
          if (!conditionsHold(conditions, {patterns, timezone, itemIndex})) continue
          if (!allMatchingOutputs) return output
          matches.push(output)
        }
        if (matches.length > 0 || fallbackOutput === 'none') return matches
        return fallbackOutput === 'extra' ? outputs - 1 : existingOutput(fallbackOutput, outputs)
      },
    })
  },
})

export const switchNode = defineVersions(byValue, byConditions)

function countOutputs({typeVersion, parameters}: WorkflowNode): number {
  if (typeVersion === 1) return USUAL_OUTPUTS
  if (parameters.mode === 'expression') {
    return (
      outputCount.safeParse(parameters[typeVersion === 2 ? 'outputsAmount' : 'numberOutputs']).data ?? USUAL_OUTPUTS
    )
  }
  if (typeVersion === 2) return rulesOf(parameters, 'rules').length
  const hasExtra = isJsonObject(parameters.options) && parameters.options.fallbackOutput === 'extra'
  return (parameters.rules === undefined ? 1 : rulesOf(parameters, 'values').length) + Number(hasExtra)
}

function rulesOf({rules}: JsonObject, group: string): Json[] {
  const list = isJsonObject(rules) ? rules[group] : undefined
  return Array.isArray(list) ? list : []
}

/** What an export leaves out of a rule depends on the type of the data. */
function withDefaultsOfDataType({parameters}: WorkflowNode): JsonObject {
  const {operation, value} = UNTYPED_DEFAULTS[parameters.dataType as DataType] ?? UNTYPED_DEFAULTS.number
  const value2 = parameters.dataType === 'dateTime' ? 0 : value
  const rules = rulesOf(parameters, 'rules').map((rule) => ({operation, value2, ...(rule as JsonObject)}))
  return {value1: value, ...parameters, rules: {rules}}
}

function existingOutput(value: unknown, outputs: number): number {
  const output = value === null || value === '' ? Number.NaN : Number(value)
  if (Number.isInteger(output) && output >= 0 && output < outputs) return output
  throw new NodeOperationError(`There is no output ${String(value)}: it must be between 0 and ${outputs - 1}`, {
    parameter: 'output',
  })
}

function reportOnFirstOutput(outputs: Item[][], _item: Item, error: Error): void {
  outputs[0]?.push({json: {error: error.message}})
}
