import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {CallContext} from '../../engine/trigger.js'
import type {Scope} from '../../expressions/scope.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {ChatMessage, PackageMemory, Packages} from '../packages.js'

/** The messages that the memory beneath a Chat Trigger holds for the session which `request` names. */
export async function loadSession(context: CallContext, request: JsonObject, packages?: Packages): Promise<Json[]> {
  const memory = await memoryBeneath(context.scope, packages)
  if (!memory) throw new NodeOperationError('A Memory sub-node must be connected and enabled')
  return memory.load(context, request)
}

/** Adds a message to the memory beneath a node, if there is one. */
export async function remember(
  context: NodeContext<unknown>,
  message: ChatMessage,
  packages?: Packages,
): Promise<void> {
  await (await memoryBeneath(context.scope, packages))?.add(context, message)
}

async function memoryBeneath({workflow, node: root}: Scope, packages?: Packages): Promise<PackageMemory | undefined> {
  const [memory, another] = workflow.nodes.filter(
    ({name, disabled}) =>
      !disabled && workflow.connections[name]?.ai_memory?.flat().some((link) => link?.node === root.name),
  )
  if (!memory) return undefined
  if (another) throw new NodeOperationError(`Only one memory may be connected to "${root.name}"`)
  if (!packages) throw new NodeOperationError(`The node type ${memory.type} is not available`)
  return packages.memory(memory)
}
