import {isDeepStrictEqual} from 'node:util'
import {isJsonObject} from '../../support/json.js'
import {isApproved} from '../approved.js'
import type {Action, ActionRequest, ActionResult} from '../protocol.js'

/** A root's request as it is stored. */
export interface StoredRequest extends Pick<ActionRequest, 'actions' | 'metadata'> {
  /** Results that the root has been given and has not used, and is given again. */
  readonly unused?: readonly ActionResult[]
}

export const itemOf = ({metadata}: Action): number => Number(metadata?.itemIndex ?? 0)

/**
 * An Agent with several items asks for each approved call once for every item, and drops what the others' tools have
 * given. Here an approval allows one run, for its own item, and the other items keep their results.
 */
export function onceEach(request: ActionRequest, results: readonly ActionResult[] = []): StoredRequest {
  const approvals = results
    .filter(({action, data}) => action.metadata?.hitl && isApproved(data.data[action.type]?.[0]?.[0]?.json))
    .map(({action}) => action)
  if (approvals.length === 0) return request

  const ids = new Set(approvals.map(({id}) => id))
  const isCopy = ({id, metadata}: Action): boolean => ids.has(id) && metadata?.parentNodeName !== undefined
  const copies = new Map<string, Action[]>()
  for (const action of request.actions.filter(isCopy))
    copies.set(keyOf(action), [...(copies.get(keyOf(action)) ?? []), action])
  if (copies.size === 0) return request

  const allowed = new Set<Action>()
  for (const approval of approvals) {
    // Some models give the calls of different items the same id.
    const left = copies.get(keyOf(approval))?.filter((action) => !allowed.has(action)) ?? []
    const own = left.find((action) => wasAskedAbout(action, approval)) ?? left[0]
    if (own) allowed.add(own)
  }
  const actions = request.actions.filter((action) => !isCopy(action) || allowed.has(action))
  const busy = new Set(actions.map(itemOf))
  return {...request, actions, unused: results.filter(({action}) => !busy.has(itemOf(action)))}
}

const keyOf = (action: Action): string => `${itemOf(action)} ${action.id}`

function wasAskedAbout({nodeName, input}: Action, {metadata}: Action): boolean {
  const {gatedToolNodeName, toolName: tool, originalInput} = isJsonObject(metadata?.hitl) ? metadata.hitl : {}
  return (
    nodeName === gatedToolNodeName &&
    isDeepStrictEqual(input, {tool, ...(isJsonObject(originalInput) && originalInput)})
  )
}
