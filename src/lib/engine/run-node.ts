import {setTimeout as sleep} from 'node:timers/promises'
import type {Scope} from '../expressions/scope.js'
import {andThen, type MaybePromise} from '../support/async.js'
import type {WorkflowNode} from '../workflow/definition.js'
import {NodeOperationError} from './errors.js'
import type {ExecutionHost} from './host.js'
import type {NodeResult} from './node-type.js'
import {evaluateLate, resolveParameters} from './parameters.js'
import type {PlannedNode} from './plan.js'
import type {RunExecutionData} from './run-object.js'

const TRIES = {least: 2, usual: 3, most: 5}
const PAUSE_MS = {usual: 1000, most: 5000}

/** Runs a node on the inputs in `scope`, as often as its settings allow. Throws the last try's error. */
export function runNode(
  planned: PlannedNode,
  scope: Scope,
  run: RunExecutionData,
  host: ExecutionHost,
): MaybePromise<NodeResult> {
  if (!planned.node.retryOnFail) return tryNode(planned, scope, run, host)
  return withRetries(planned.node, run, host, () => tryNode(planned, scope, run, host))
}

function tryNode(
  planned: PlannedNode,
  scope: Scope,
  {executionData: {contextData}}: RunExecutionData,
  host: ExecutionHost,
): MaybePromise<NodeResult> {
  const {node, type} = planned
  if (!type) throw new NodeOperationError(`The node type ${node.type} is not available`)
  const inputs = node.executeOnce ? scope.inputs.map((items) => items?.slice(0, 1) ?? null) : scope.inputs
  const items = inputs[0] ?? []
  const count = type.readsParametersOnce ? 1 : Math.max(items.length, 1)
  return andThen(resolveParameters(planned, withItemsFirst(scope), host, count), (parameters) =>
    type.run({
      node,
      items,
      inputs,
      parameters,
      runIndex: scope.runIndex,
      // A tool's failure is told to its caller, never passed off as a result.
      continueOnFail: !type.tool && (node.onError ? node.onError !== 'stopWorkflow' : node.continueOnFail === true),
      scope,
      host,
      state() {
        const key = `node:${node.name}`
        contextData[key] ??= {}
        return contextData[key]
      },
      evaluate: (expression, itemIndex, extras) => evaluateLate(expression, scope, host, itemIndex, extras),
    }),
  )
}

/** When a node's first input is empty, `$json` reads the first input that is not. */
function withItemsFirst(scope: Scope): Scope {
  const filled = scope.inputs[0]?.length ? undefined : scope.inputs.find((items) => items?.length)
  return filled ? {...scope, inputs: [filled, ...scope.inputs.slice(1)]} : scope
}

async function withRetries(
  {name, maxTries, waitBetweenTries}: WorkflowNode,
  {executionData: {contextData}}: RunExecutionData,
  host: ExecutionHost,
  attempt: () => MaybePromise<NodeResult>,
): Promise<NodeResult> {
  const tries = Math.min(TRIES.most, Math.max(TRIES.least, maxTries || TRIES.usual))
  const pauseMs = Math.min(PAUSE_MS.most, Math.max(0, waitBetweenTries || PAUSE_MS.usual))
  // A node that pauses for its children runs again when they have ended, and that is still the same try.
  const key = `tries:${name}`
  const first = Number(contextData[key]?.tried ?? 1)
  delete contextData[key]
  for (let tried = first; ; tried++) {
    try {
      const result = await attempt()
      if (result.pause?.for === 'children') contextData[key] = {tried}
      // A node that continues on failure reports it in an item. As in n8n, only the first item is looked at.
      if (result.pause || tried >= tries || !result.outputs[0]?.[0]?.json.error) return result
    } catch (error) {
      if (tried >= tries || host.isStopped) throw error
    }
    await sleep(pauseMs, undefined, {signal: host.signal})
  }
}
