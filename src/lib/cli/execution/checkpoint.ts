import {Flags} from '@oclif/core'
import type {ApiClient} from '../api/client.js'
import {cautionLines, checkpointsOf} from '../retry/plan.js'

export const latestFlag = Flags.boolean({summary: 'Go on with the version of the workflow that is published now.'})

/** What the operator should know before continuing an execution. Nothing for one that the server will refuse anyway. */
export async function checkpointWarning(api: ApiClient, id: string, latest: boolean): Promise<string[]> {
  const [checkpoint] = await checkpointsOf(api, [id])
  if (!checkpoint || 'code' in checkpoint || checkpoint.node === null) return []
  const {executionId, status, node} = checkpoint
  const repeat = executionId === id ? '' : ` It has been continued before, as execution ${executionId} (${status}).`
  return [
    `Execution ${id} continues at node "${node}", which may run twice.${repeat}`,
    ...cautionLines([checkpoint], latest, executionId),
  ]
}
