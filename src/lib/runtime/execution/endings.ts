import type {ChildResult} from '../../engine/host.js'
import type {CallerAddress, ExecutionRow, Origin} from '../../store/execution-row.js'
import {end, type FollowUps} from '../../store/queries/ending.js'
import {parseOrUndefined} from '../../store/sql.js'
import type {RunError} from '../../workflow/items.js'
import {lastAnswer} from '../callers/replies.js'
import type {Services} from '../services.js'
import {errorRunFor} from './error-workflows.js'

/** Sends out the hints that follow a committed ending. */
export function announce({queued, canceled}: FollowUps, services: Services): void {
  for (const row of queued) services.dispatcher.dispatch(row)
  for (const {id, owner, caller} of canceled) tellOfEnd(id, 'canceled', owner, caller, services)
}

/**
 * Ends an execution without its owner's help, so it works on a frozen worker and on a run object that cannot be read.
 * Says whether it did: the first final status stands.
 */
export async function endFromOutside(
  row: ExecutionRow,
  status: 'canceled' | 'crashed',
  error: RunError,
  services: Services,
): Promise<boolean> {
  const {id, workflowId, mode, epoch, parentId} = row
  const origin = parseOrUndefined<Origin>(row.origin)
  const result: ChildResult = {status: 'error', link: {executionId: id, workflowId}, error}
  const key = origin?.childKey
  const ending = {
    id,
    epoch,
    status,
    error,
    from: row.status,
    at: Date.now(),
    discard: false,
    mayHaveChildren: true,
    errorRun: status === 'crashed' ? await errorRunOfLost(row, origin, error, services) : undefined,
    toParent: parentId && key ? {id: parentId, key, result: JSON.stringify(result), wake: true} : undefined,
  }
  const followUps = await services.database.write(() => end(ending))
  if (!followUps) return false
  const seconds = (ending.at - (row.startedAt ?? ending.at)) / 1000
  services.tallies.current?.ended.push({workflowId, mode, status, seconds})
  tellOfEnd(id, status, row.owner, parseOrUndefined(row.caller), services)
  announce(followUps, services)
  return true
}

async function errorRunOfLost(
  {id, mode, versionId}: ExecutionRow,
  origin: Origin | undefined,
  error: RunError,
  services: Services,
): ReturnType<typeof errorRunFor> {
  const version = await services.versions.get(versionId)
  const errorRun = await errorRunFor({id, mode, version, origin, error}, services)
  if (!errorRun) return undefined
  // Only now is the run object worth reading: its stack says which node was running.
  const position = await services.storedRuns.read('position', id).catch(() => undefined)
  const lastNodeExecuted = position?.result.node
  return errorRunFor({id, mode, version, origin, error, lastNodeExecuted}, services)
}

function tellOfEnd(
  executionId: string,
  status: 'canceled' | 'crashed',
  owner: string | null,
  caller: CallerAddress | undefined,
  {messages}: Services,
): void {
  if (owner) messages.send(owner, {type: 'abort-job', executionId})
  if (!caller) return
  const {processId, callId, reply} = caller
  messages.send(processId, {type: 'job-finished', callId, ...lastAnswer(reply, {executionId, status})})
}
