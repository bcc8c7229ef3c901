import {z} from 'zod'
import type {RunExecutionData} from '../../engine/run-object.js'
import type {Pieces, Reading} from '../../runtime/data/stored-runs/stored-runs.js'
import type {Versions} from '../../runtime/workflows/versions.js'
import {type ExecutionRow, STATUSES} from '../../store/execution-row.js'
import {load} from '../../store/queries/executions.js'
import {found} from '../../support/errors.js'
import type {ApiParts} from './parts.js'
import {isoDate} from './route.js'

const NO_LIMIT = '3000-01-01T00:00:00.000Z'
const date = z.string().nullable()

export const executionRecord = z.object({
  id: z.string(),
  finished: z.boolean(),
  mode: z.string(),
  status: z.enum(STATUSES),
  workflowId: z.string(),
  workflowVersionId: z.string(),
  retryOf: z.string().nullable(),
  retrySuccessId: z.string().nullable(),
  createdAt: z.string(),
  startedAt: date,
  stoppedAt: date,
  waitTill: date,
  waitFor: z.enum(['time', 'call', 'answer', 'children']).nullable(),
  parentId: z.string().nullable(),
  relation: z.enum(['awaited', 'detached', 'error', 'retry']).nullable(),
  holders: z.array(z.string()).describe('The processes that have held it, in order.'),
  data: z.unknown().optional().describe('The run object.'),
  workflowData: z.unknown().optional(),
  customData: z.record(z.string(), z.string()).optional(),
})

export type ExecutionRecord = z.output<typeof executionRecord>

export function showExecution(row: ExecutionRow): ExecutionRecord {
  const {id, mode, status, workflowId, retrySuccessId, waitFor, parentId, relation} = row
  const dateOf = (time: number | null): string | null => (time === null ? null : isoDate(time))
  return {
    id,
    finished: status === 'success',
    mode,
    status,
    workflowId,
    workflowVersionId: row.versionId,
    retryOf: relation === 'retry' ? parentId : null,
    retrySuccessId,
    createdAt: isoDate(row.createdAt),
    startedAt: dateOf(row.startedAt),
    stoppedAt: dateOf(row.stoppedAt),
    waitTill: status === 'waiting' ? (dateOf(row.waitTill) ?? NO_LIMIT) : null,
    waitFor,
    parentId,
    relation,
    holders: row.holders.split('\n').filter(Boolean),
  }
}

export async function showWithWorkflow(row: ExecutionRow, versions: Versions): Promise<ExecutionRecord> {
  const {name, nodes, connections, settings} = (await versions.get(row.versionId)).definition
  return {...showExecution(row), workflowData: {id: row.workflowId, name, nodes, connections, settings}}
}

/** The JSON of an execution's record with its data, from what `StoredRuns.stream` gave. */
export async function* showWithData({row, result}: Reading<Pieces>, versions: Versions): AsyncGenerator<string> {
  // Two objects become one. Nothing leaves before the run has been read, so that a refusal can still be sent.
  let head: string | undefined = JSON.stringify(await showWithWorkflow(row, versions))
  for await (const piece of result) {
    yield head ? `${head.slice(0, -1)},${piece.slice(1)}` : piece
    head = undefined
  }
}

/** An execution's whole record, for a process that runs workflows and so may decode any run. */
export async function readWhole(
  id: string,
  {database, versions}: Pick<ApiParts, 'database' | 'versions'>,
): Promise<ExecutionRecord & {data: RunExecutionData}> {
  const {row, run} = found(await database.read(() => load(id)), 'execution', id)
  return {...(await showWithWorkflow(row, versions)), data: run, customData: run.resultData.metadata}
}
