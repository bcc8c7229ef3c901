import type {Recording} from '../../testing/replay/recording.js'
import type {ExecutionMode} from '../../workflow/items.js'
import type {ApiClient, Execution} from '../api/client.js'

/** Fetches what a replay needs beside the execution. */
export async function recordingOf(execution: Execution, api: ApiClient): Promise<Recording> {
  const {id, status, mode, createdAt, workflowData: workflow, data: run} = execution
  const [{timezone}, listed] = await Promise.all([
    api.relatives(id),
    api.list<{key: string; value: string}>('/variables'),
  ])
  const variables = Object.fromEntries(listed.map(({key, value}) => [key, value]))
  return {id, status, mode: mode as ExecutionMode, createdAt, workflow, run, variables, timezone}
}
