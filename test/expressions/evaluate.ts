import {evaluateTemplates} from '../../src/lib/expressions/evaluate.js'
import type {Scope} from '../../src/lib/expressions/scope.js'
import {compileTemplate, type Template} from '../../src/lib/expressions/template.js'
import type {JsonObject} from '../../src/lib/support/json.js'
import {createHost, itemsOf, node, workflow} from '../helpers/workflows.js'

const {execution, sandbox} = createHost('America/New_York')
const definition = workflow([node('Node', 'noOp')], ['Start > Node'])

export function scopeOf(...data: JsonObject[]): Scope {
  const items = itemsOf(...data)
  const run = {startTime: 0, executionTime: 0, executionIndex: 0, executionStatus: 'success' as const, source: []}
  return {
    execution,
    workflow: definition,
    node: definition.nodes[1],
    runIndex: 0,
    inputs: [items.map((item, index) => ({...item, pairedItem: {item: index}}))],
    source: [{previousNode: 'Start'}],
    runData: {Start: [{...run, data: {main: [items]}}]},
    contextData: {},
    customData: {},
  }
}

export const evaluateAll = (templates: Template[], scope: Scope, extras?: JsonObject) =>
  evaluateTemplates(templates, scope, {sandbox, from: 0, count: scope.inputs[0]?.length ?? 0, extras})

export async function evaluate(text: string, json: JsonObject = {}, extras?: JsonObject) {
  return (await evaluateAll([compileTemplate(text)], scopeOf(json), extras)).get(0, 0)
}
