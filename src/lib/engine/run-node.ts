import type {Scope} from '../expressions/scope.js'
import {andThen, type MaybePromise} from '../support/async.js'
import {sleep} from '../support/clock.js'
import type {ChatReply} from './chat.js'
import {NodeEffects, nodeRunName} from './effects.js'
import {NodeOperationError} from './errors.js'
import type {ExecutionHost} from './host.js'
import type {NodeContext, NodeResult} from './node-type.js'
import {evaluateLate, resolveParameters} from './parameters.js'
import type {PlannedNode} from './plan.js'
import type {RunExecutionData, StackEntry} from './run-object.js'
import type {SubNodes} from './sub-nodes.js'

const TRIES = {least: 2, usual: 3, most: 5}
const PAUSE_MS = {usual: 1000, most: 5000}

/** One node's turn in the loop. */
export interface NodeTurn {
  readonly entry: StackEntry
  readonly planned: PlannedNode
  readonly scope: Scope
  readonly subNodes: SubNodes
  readonly reply?: ChatReply
  /** What the tries before the last have thrown. */
  readonly failedTries: unknown[]
  /** What the latest try was given. */
  lastTry: NodeContext<unknown> | undefined
}

/** Runs a node on the inputs in its scope, as often as its settings allow. Throws the last try's error. */
export function runNode(turn: NodeTurn, run: RunExecutionData, host: ExecutionHost): MaybePromise<NodeResult> {
  return turn.planned.node.retryOnFail ? withRetries(turn, run, host) : tryNode(turn, run, host)
}

function tryNode(
  turn: NodeTurn,
  {executionData: {contextData}}: RunExecutionData,
  host: ExecutionHost,
): MaybePromise<NodeResult> {
  const {entry, planned, scope, subNodes, reply} = turn
  const {node, type} = planned
  if (!type) throw new NodeOperationError(`The node type ${node.type} is not available`)
  // A node that is called as a function runs on the arguments, unless it takes them as its `query`.
  const given = scope.toolCall?.style === 'function' && !type.tool?.query ? entry.data.main : scope.inputs
  const inputs = node.executeOnce ? given.map((items) => items?.slice(0, 1) ?? null) : given
  const items = inputs[0] ?? []
  const count = type.readsParametersOnce ? 1 : Math.max(items.length, 1)
  return andThen(resolveParameters(planned, withItemsFirst(scope), host, count), (parameters) => {
    turn.lastTry = {
      node,
      items,
      inputs,
      parameters,
      runIndex: scope.runIndex,
      // An MCP client is told of a failure as such. An Agent's tool goes by its own setting, as in n8n.
      continueOnFail:
        (!entry.subNode || scope.toolCall !== undefined) &&
        (node.onError ? node.onError !== 'stopWorkflow' : node.continueOnFail === true),
      scope,
      host,
      effects: new NodeEffects(scope, host.effects),
      subNodes,
      reply,
      state() {
        const key = `node:${node.name}`
        contextData[key] ??= {}
        return contextData[key]
      },
      evaluate: (expression, itemIndex, extras) => evaluateLate(expression, scope, host, itemIndex, extras),
    }
    return type.run(turn.lastTry)
  })
}

/** When a node's first input is empty, `$json` reads the first input that is not. */
function withItemsFirst(scope: Scope): Scope {
  const filled = scope.inputs[0]?.length ? undefined : scope.inputs.find((items) => items?.length)
  return filled ? {...scope, inputs: [filled, ...scope.inputs.slice(1)]} : scope
}

async function withRetries(turn: NodeTurn, run: RunExecutionData, host: ExecutionHost): Promise<NodeResult> {
  const {scope, subNodes} = turn
  const {name, maxTries, waitBetweenTries} = scope.node
  const {contextData} = run.executionData
  const tries = Math.min(TRIES.most, Math.max(TRIES.least, maxTries || TRIES.usual))
  const pauseMs = Math.min(PAUSE_MS.most, Math.max(0, waitBetweenTries || PAUSE_MS.usual))
  // A node that pauses for its children or a sub-node runs again afterwards, and that is still the same try.
  const key = `tries:${name}`
  const first = Number(contextData[key]?.tried ?? 1)
  delete contextData[key]
  for (let tried = first; ; tried++) {
    try {
      const result = await tryNode(turn, run, host)
      if (result.pause?.for === 'children' || subNodes.waitingFor) contextData[key] = {tried}
      // A node that continues on failure reports it in an item. As in n8n, only the first item is looked at.
      if (result.pause || tried >= tries || !result.outputs[0]?.[0]?.json.error) return result
    } catch (error) {
      if (tried >= tries || host.isStopped) throw error
      turn.failedTries.push(error)
    }
    await subNodes.untilIdle
    if (subNodes.waitingFor) return {outputs: []}
    subNodes.beginTry()
    await host.effects.forget(nodeRunName(scope))
    await sleep(host.clock, pauseMs, host.signal)
  }
}
