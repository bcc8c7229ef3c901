import chunk from 'lodash-es/chunk.js'
import groupBy from 'lodash-es/groupBy.js'
import type {Checkpoint, CheckpointOrRefusal} from '../../http/api/retries.js'
import {FAILED_STATUSES} from '../../store/execution-row.js'
import type {ApiClient, ExecutionQuery} from '../api/client.js'
import {callLines} from '../execution/losses.js'
import {columns, plain} from '../terminal/style.js'
import {counted, some} from '../terminal/wording.js'

const BATCH = 100
const MAX_GROUPS = 15
const MAX_NAME = 30
const MAX_ERROR = 80

/** An execution that will not be retried. `already-retried` is no fault: the work is done, or in other hands. */
export interface Skipped {
  readonly id: string
  readonly code: string
  readonly message: string
}

export interface Plan {
  /** Oldest first, and one for each piece of work. */
  readonly due: readonly Checkpoint[]
  readonly skipped: readonly Skipped[]
}

/** Oldest first. `onCount` hears how many have been found so far. */
export async function unresolvedIds(
  api: ApiClient,
  query: Omit<ExecutionQuery, 'statuses'>,
  onCount: (count: number) => void,
): Promise<string[]> {
  const ids: string[] = []
  const unresolved = {...query, statuses: FAILED_STATUSES, unresolved: true}
  for await (const {data} of api.executionPages(unresolved, Number.POSITIVE_INFINITY)) {
    onCount(ids.push(...data.map(({id}) => id)))
  }
  return ids.reverse()
}

/** A sub-workflow's failure is never unresolved, so a filter that finds only those is told where to look instead. */
export async function parentLines(api: ApiClient, query: Omit<ExecutionQuery, 'statuses'>): Promise<string[]> {
  const failures = await api.executions({...query, statuses: FAILED_STATUSES, unresolved: undefined}, BATCH)
  const ids = failures.flatMap(({id, resolution}) => (resolution === 'awaited' ? id : []))
  let found = await retryableOf(api, ids)
  const parents: Checkpoint[] = []
  while (found.length > 0) {
    found = await retryableOf(api, [...new Set(found.flatMap(({awaitedBy}) => awaitedBy ?? []))])
    parents.push(...found.filter(({awaitedBy}) => !awaitedBy))
  }
  if (parents.length === 0) return []
  const advice = 'Failed sub-workflows match. Retry the executions that awaited them, which continues them, such as:'
  return [advice, ...groupLines(parents)]
}

/** The checkpoints of those that have one to go on from. */
export async function retryableOf(api: ApiClient, ids: readonly string[]): Promise<Checkpoint[]> {
  return (await checkpointsOf(api, ids)).flatMap((answer) => ('code' in answer ? [] : answer))
}

/** `onCount` hears how many have been read so far. */
export async function checkpointsOf(
  api: ApiClient,
  ids: readonly string[],
  onCount?: (count: number) => void,
): Promise<CheckpointOrRefusal[]> {
  const answers: CheckpointOrRefusal[] = []
  for (const batch of chunk(ids, BATCH)) {
    answers.push(...(await api.post<CheckpointOrRefusal[]>('/executions/checkpoints', {ids: batch})))
    onCount?.(answers.length)
  }
  return answers
}

/** A sub-workflow is left to its parent's retry, which continues it. One of its own would hand its result to nobody. */
export async function planOf(api: ApiClient, ids: readonly string[], onCount?: (count: number) => void): Promise<Plan> {
  const answers = await checkpointsOf(api, ids, onCount)
  const named = new Set(ids)
  const [due, skipped] = [new Map<string, Checkpoint>(), [] as Skipped[]]
  for (const [at, answer] of answers.entries()) {
    const id = ids[at] as string
    if ('code' in answer) skipped.push({id, ...answer})
    else if (!answer.awaitedBy) due.set(answer.executionId, answer)
    else if (!named.has(answer.awaitedBy)) {
      const message = `Execution ${id} is a sub-workflow of ${answer.awaitedBy}. Retry that one, which continues it.`
      skipped.push({id, code: 'awaited', message})
    }
  }
  return {due: [...due.values()], skipped}
}

/** The commonest first, each with its count, workflow, node, error and first ids. */
export function groupLines(checkpoints: readonly Checkpoint[]): string[] {
  // Errors that differ only in an order's number, say, are one trouble. A status of three digits tells two apart.
  const troubleOf = ({workflowId, node, error}: Checkpoint): string =>
    JSON.stringify([workflowId, node, error?.replace(/\b(?![1-5]\d\d\b)[\da-f-]*\d[\da-f-]*\b/g, '#')])
  const groups = Object.values(groupBy(checkpoints, troubleOf)).sort((a, b) => b.length - a.length)
  const rows = groups.slice(0, MAX_GROUPS).map((group) => {
    const {workflowName, workflowId, node, error, status} = group[0] as Checkpoint
    const ids = group.map(({executionId}) => executionId)
    const cells = [plain(workflowName ?? workflowId, MAX_NAME), plain(node ?? '', MAX_NAME)]
    return [`${group.length}`, ...cells, plain(error ?? status, MAX_ERROR), `(${some(ids, 2)})`]
  })
  const rest = groups.slice(MAX_GROUPS).flat().length
  return [...columns(rows, [0]), ...(rest ? [`and ${rest} with other errors`] : [])].map((line) => `  ${line}`)
}

/** What an operator should know before saying yes: the calls that may be made twice, and the versions that will run. */
export function cautionLines(due: readonly Checkpoint[], latest: boolean, selfId = ''): string[] {
  const lists = due.flatMap(({inDoubt}) => inDoubt ?? [])
  const count = lists.reduce((sum, list) => sum + list.count, 0)
  const calls = lists.flatMap((list) => list.calls).sort((a, b) => Number(a.repeatable) - Number(b.repeatable))
  const doubts = count
    ? [
        'These calls were in doubt, and will be made again:',
        ...callLines(selfId, {calls, count}).map((line) => `  ${line}`),
      ]
    : ['No call was in doubt.']
  return [...(lists.length ? doubts : []), ...versionLines(due, latest)]
}

function versionLines(due: readonly Checkpoint[], latest: boolean): string[] {
  const outdated = due.filter(({versionId, publishedVersionId}) => (publishedVersionId ?? versionId) !== versionId)
  return Object.values(groupBy(outdated, ({workflowId}) => `id ${workflowId}`)).map((group) => {
    const {workflowName, publishedVersionId} = group[0] as Checkpoint
    const [name, published] = [plain(workflowName, MAX_NAME), plain(publishedVersionId?.slice(0, 8))]
    const own = plain(some([...new Set(group.map(({versionId}) => versionId.slice(0, 8)))], 3))
    const them = counted(group.length, 'execution')
    return latest
      ? `${them} of "${name}" will move from version ${own} to ${published}, which is published.`
      : `Version ${published} of "${name}" is published now, but ${them} will go on with ${own}. Pass --latest to use it.`
  })
}
