import type {ApiClient} from '../api/client.js'
import {callLines} from './losses.js'
import {currentNode} from './outcome.js'

/** What the operator should know before continuing an execution. Nothing for one that the server will refuse anyway. */
export async function checkpointWarning(api: ApiClient, id: string): Promise<string[]> {
  const lastId = await newestAttemptAfter(api, id)
  const last = await api.execution(lastId)
  const node = currentNode(last)
  if (node === undefined || !['error', 'crashed', 'canceled'].includes(last.status)) return []
  const repeat = lastId === id ? '' : ` It has been continued before, as execution ${lastId} (${last.status}).`
  const {inDoubt} = await api.losses(lastId)
  const calls = inDoubt ? callLines(lastId, inDoubt).map((line) => `  ${line}`) : []
  const doubts = calls.length
    ? ['These calls were in doubt, and will be made again:', ...calls]
    : ['No call was in doubt.']
  return [`Execution ${id} continues at node "${node}", which may run twice.${repeat}`, ...(inDoubt ? doubts : [])]
}

/** A retry goes on from the newest attempt, so it is that one's calls that it may repeat. */
async function newestAttemptAfter(api: ApiClient, id: string): Promise<string> {
  const attempts = [id]
  for (const {id: each, parentId, relation} of (await api.relatives(id)).family) {
    if (relation === 'retry' && parentId && attempts.includes(parentId)) attempts.push(each)
  }
  return `${Math.max(...attempts.map(Number))}`
}
