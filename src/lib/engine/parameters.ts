import {type Evaluated, evaluateTemplates} from '../expressions/evaluate.js'
import type {Sandbox} from '../expressions/sandbox.js'
import type {Scope} from '../expressions/scope.js'
import {compileTemplate, isExpression, type Template} from '../expressions/template.js'
import {andThen, type MaybePromise} from '../support/async.js'
import type {JsonObject} from '../support/json.js'
import type {WorkflowNode} from '../workflow/definition.js'
import {NOTHING_EVALUATED} from './compile-parameters.js'
import type {ExecutionHost} from './host.js'
import type {NodeParameters} from './node-type.js'
import type {PlannedNode} from './plan.js'

/** Evaluates all of a node's expressions for its first `count` items, in one batch. */
export function resolveParameters(
  planned: Pick<PlannedNode, 'parameters'>,
  scope: Scope,
  host: Pick<ExecutionHost, 'sandbox' | 'signal'>,
  count: number,
): MaybePromise<NodeParameters<unknown>> {
  const {templates, read} = planned.parameters
  const bind = (evaluated: Evaluated): NodeParameters<unknown> => ({forItem: (index) => read(evaluated, index)})
  if (templates.length === 0) return bind(NOTHING_EVALUATED)
  return andThen(evaluateTemplates(templates, scope, {sandbox: host.sandbox, from: 0, count, stop: host}), bind)
}

/** The node's parameters for item 0, without checks or defaults. With no expressions, always the same object. */
export function resolveRawParameters(planned: PlannedNode, scope: Scope, sandbox: Sandbox): MaybePromise<JsonObject> {
  const {templates, read} = planned.rawParameters
  if (templates.length === 0) return planned.node.parameters
  const evaluated = evaluateTemplates(templates, scope, {sandbox, from: 0, count: 1})
  return andThen(evaluated, (values) => read(values, 0) as JsonObject)
}

/** A node could make up new expressions without end, so it keeps only this many compiled. */
const MAX_TEMPLATES_A_NODE = 100
const templatesByNode = new WeakMap<WorkflowNode, Map<string, Template>>()

/** Evaluates text that a node kept verbatim. Text that is no expression is its own value. */
export async function evaluateLate(
  text: string,
  scope: Scope,
  host: ExecutionHost,
  itemIndex: number,
  extras?: JsonObject,
): Promise<unknown> {
  if (!isExpression(text)) return text
  const templates = templatesByNode.get(scope.node) ?? new Map<string, Template>()
  templatesByNode.set(scope.node, templates)
  const template = templates.get(text) ?? compileTemplate(text)
  if (templates.size < MAX_TEMPLATES_A_NODE) templates.set(text, template)
  const options = {sandbox: host.sandbox, from: itemIndex, count: 1, extras, stop: host}
  return (await evaluateTemplates([template], scope, options)).get(0, itemIndex)
}
