import type {Effect} from '../../../engine/host.js'
import {messageOf} from '../../../support/errors.js'
import type {WorkflowNode} from '../../../workflow/definition.js'
import {activity, during} from '../activity.js'
import {SIMPLE_MEMORY, simpleMemory} from '../kept/simple-memory.js'
import {keepStoresOf, SIMPLE_VECTOR_STORE} from '../kept/simple-vector-store.js'
import {subNodesOf} from '../neighbours.js'
import type {NodeCall} from '../node-call.js'
import {asEffects} from './memories.js'
import type {Root} from './root.js'
import {supplyFunctions} from './supply-functions.js'
import {engineTool, suppliedTool} from './tools.js'
import {workflowFunctions} from './workflows.js'

/** `getInputConnectionData`: the live objects of the nodes beneath `owner`, or the one where there can be only one. */
export async function connectedData(root: Root, owner: NodeCall, kind: string, itemIndex: number): Promise<unknown> {
  const {workflow, node} = owner.facts
  const ports = owner.ports('inputs').filter(({type}) => type === kind)
  const nodes = subNodesOf(workflow, node.name, kind)
  const most = ports.reduce((sum, {maxConnections = Number.POSITIVE_INFINITY}) => sum + maxConnections, 0)
  if (ports.length === 0) throw owner.failure(`Node "${node.name}" has no input of the kind ${kind}`)
  if (nodes.length > most) throw owner.failure(`Only ${most} ${kind} sub-nodes may be connected to "${node.name}"`)
  const lacking = ports.filter(({required}) => required)[nodes.length]
  if (lacking) throw owner.failure(`A ${lacking.displayName || kind} sub-node must be connected and enabled`)
  const all = await supplyAll(root, nodes, kind, itemIndex)
  if (kind === 'ai_embedding' && owner.facts.type.startsWith(SIMPLE_VECTOR_STORE)) keepStoresOf(owner, all[0])
  return most === 1 ? all[0] : all
}

async function supplyAll(root: Root, nodes: WorkflowNode[], kind: string, itemIndex: number): Promise<unknown[]> {
  const all: unknown[] = []
  for (const {name, type, typeVersion} of nodes) {
    const {loader, facts} = root.call
    const gated = (): Promise<unknown[]> => supplyAll(root, subNodesOf(facts.workflow, name, kind), kind, itemIndex)
    const isSupplied = kind !== 'ai_tool' || loader.supplies(type, typeVersion)
    all.push(await (isSupplied ? supply(root, name, kind, itemIndex) : engineTool(root, name, itemIndex, gated)))
  }
  return all
}

/** The live object of one sub-node. */
export async function supply(root: Root, name: string, kind: string, itemIndex: number): Promise<unknown> {
  const subNode = await root.subNode(name)
  const {call, runs} = subNode
  const functions = supplyFunctions(call, runs, kind, {
    getInputConnectionData: (below: string, index = 0) => connectedData(root, call, below, index),
    ...workflowFunctions(root),
  })
  try {
    if (call.facts.type === SIMPLE_MEMORY) return simpleMemory(root, call, functions, itemIndex)
    const {supplyData} = call.instance
    if (!supplyData) throw call.failure(`It cannot be connected as ${kind}`)
    const {response, closeFunction} = await settingUp(root, () => call.invoke(supplyData, functions, itemIndex))
    if (closeFunction) call.cleanups.push(closeFunction)
    if (kind === 'ai_tool') return suppliedTool(root, subNode, response, itemIndex)
    return kind === 'ai_memory' ? asEffects(root, name, response as object) : response
  } catch (error) {
    runs.close(runs.open(kind), error)
    const {description} = error as {description?: string}
    const failure = call.failure(`Error in sub-node ${name}: ${messageOf(error)}`, {itemIndex, description})
    throw Object.assign(failure, {node: call.copyOfNode()})
  }
}

/** A sub-node may connect and ask what there is, as an MCP client does with POSTs. That does no harm twice. */
function settingUp<T>(root: Root, work: () => T): T {
  const outer = activity.getStore()?.announce
  const announce = ({label}: Effect): Promise<void> =>
    outer?.({label, isRepeatable: true}) ?? root.call.parent.call('beginEffect', {label, isRepeatable: true})
  return during({announce}, work)
}
