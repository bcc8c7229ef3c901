import type {Chunk} from '../../engine/host.js'
import {copyJson, type JsonObject} from '../../support/json.js'
import type {Peer} from '../call-channel.js'
import type {ActionRequest, ActionResponse, ExecuteReport, SubNodeServices} from '../protocol.js'
import {turnToItem} from './activity.js'
import type {Outputs} from './classes.js'
import type {BaseFunctions} from './functions.js'
import {itemFunctions} from './item-functions.js'
import {type NodeCall, serialize} from './node-call.js'
import {type ReadOptions, readParameter} from './parameters.js'
import {runRouting} from './routing/run.js'
import {Root} from './sub-nodes/root.js'
import {connectedData} from './sub-nodes/supply.js'
import {workflowFunctions} from './sub-nodes/workflows.js'
import {unseenEffect} from './unseen.js'
import {waitingFunctions} from './waiting.js'

const LACKING = [
  'executeAgent',
  'getExecutionDataById',
  'getRuntimeCredential',
  'sendResponse',
  'addInputData',
  'addOutputData',
]

type Metadata = Pick<ExecuteReport, 'tokenUsage'>

export function execute(
  call: NodeCall,
  parent: Peer<SubNodeServices>,
  response?: ActionResponse,
): Promise<ExecuteReport> {
  const root = new Root(call, parent)
  return root.run(async () => {
    const unseen = unseenEffect(call)
    if (unseen) await call.begin(unseen)
    let waitTill: number | undefined
    const waiting = waitingFunctions(call, (till) => {
      waitTill = till
    })
    const metadata: Metadata = {}
    const result = await resultOf(call, Object.assign(executeFunctions(root, metadata), waiting), response)
    if (result && 'actions' in result) return {...call.report(), request: serialize(result)}
    return {...call.report(result), waitTill, tokenUsage: metadata.tokenUsage}
  })
}

function resultOf(
  call: NodeCall,
  functions: BaseFunctions,
  response?: ActionResponse,
): Promise<Outputs | ActionRequest> {
  const {execute: method, customOperations, supplyData} = call.instance
  const {resource, operation} = call.facts.node.parameters
  const chosen = customOperations?.[`${resource}`]?.[`${operation}`] ?? method
  if (chosen) return call.invoke(chosen, functions, response)
  if (supplyData) throw call.failure(`Node "${call.facts.node.name}" cannot run by itself, only within its root`)
  return runRouting(call, functions)
}

/** n8n's `IExecuteFunctions`. */
function executeFunctions(root: Root, metadata: Metadata): BaseFunctions {
  const {call} = root
  const {node, inputs, source, memory} = call.facts
  return Object.assign(itemFunctions(call), call.lacking(...LACKING), workflowFunctions(root), {
    getInputData: (input = 0) => inputs[input] ?? [],
    getInputSourceData: (input = 0) => source[input],
    getExecuteData: () => ({node: copyJson(node), data: {main: inputs}, source: {main: source}, metadata}),
    setMetadata: (more: Metadata) => void Object.assign(metadata, more),
    getInputConnectionData: (kind: string, itemIndex = 0) => connectedData(root, call, kind, itemIndex),
    getNodeParameter(name: string, itemIndex?: number, fallback?: unknown, options?: ReadOptions) {
      turnToItem(itemIndex)
      const value = readParameter(call, name, itemIndex, fallback, options)
      if (name.endsWith('batching.batchSize')) root.batchSize = Math.max(1, Number(value) || 1)
      return value
    },
    getContext: (scope: string) => (scope === 'node' ? memory.state : call.refuse(`getContext("${scope}")`)),
    isStreaming: () => call.facts.isStreaming,
    sendChunk(kind: Chunk['type'], itemIndex: number, given?: JsonObject | string) {
      const content = typeof given === 'string' ? given : JSON.stringify(given)
      // Many nodes do not await this, so it must not reject.
      return call.parent.call('sendChunk', {type: kind, itemIndex, content}).catch(() => {})
    },
  })
}
