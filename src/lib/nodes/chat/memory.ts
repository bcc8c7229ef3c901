import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {CallContext} from '../../engine/trigger.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {Packages} from '../packages.js'

/** The messages that the memory beneath a Chat Trigger holds for the session which `request` names. */
export async function loadSession(_context: CallContext, _request: JsonObject, _packages?: Packages): Promise<Json[]> {
  throw new NodeOperationError('Loading a previous session from a memory node is not supported')
}

/** Adds a message to the memory beneath a node. */
export async function remember(
  _context: NodeContext<unknown>,
  _message: {readonly from: 'ai' | 'user'; readonly text: string},
  _packages?: Packages,
): Promise<void> {
  throw new NodeOperationError('A memory beneath this node is not supported')
}
