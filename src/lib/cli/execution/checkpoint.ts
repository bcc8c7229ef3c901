import type {ApiClient} from '../api/client.js'
import {callLines} from './losses.js'
import {currentNode} from './outcome.js'

/** What the operator should know before continuing an execution. Nothing for one that the server will refuse anyway. */
export async function checkpointWarning(api: ApiClient, id: string): Promise<string[]> {
  const execution = await api.execution(id)
  const node = currentNode(execution)
  if (node === undefined || !['error', 'crashed', 'canceled'].includes(execution.status)) return []
  const {family} = await api.relatives(id)
  const earlier = family.findLast(({parentId, relation}) => parentId === id && relation === 'retry')
  const repeat = earlier ? ` It has been continued before, as execution ${earlier.id} (${earlier.status}).` : ''
  const {inDoubt} = await api.losses(id)
  const calls = inDoubt ? callLines(id, inDoubt).map((line) => `  ${line}`) : []
  const doubts = calls.length
    ? ['These calls were in doubt, and will be made again:', ...calls]
    : ['No call was in doubt.']
  return [`Execution ${id} continues at node "${node}", which may run twice.${repeat}`, ...(inDoubt ? doubts : [])]
}
