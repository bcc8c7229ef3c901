import {z} from 'zod'
import {type ExecutionRow, FINAL_STATUSES, STATUSES} from '../../store/execution-row.js'
import {isExecutionId, type Loaded, list, load} from '../../store/queries/executions.js'
import {BatonError} from '../../support/errors.js'
import {page, pageOf, pagingOf, pagingQuery} from './paging.js'
import {type Backend, flagQuery, inputItems, isoDate, projectId, type Route, route} from './route.js'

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
  waitFor: z.enum(['time', 'call', 'children']).nullable(),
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

export async function showWithData(
  {row, run}: Loaded,
  {versions}: Pick<Backend, 'versions'>,
): Promise<ExecutionRecord> {
  const {name, nodes, connections, settings} = (await versions.get(row.versionId)).definition
  const workflowData = {id: row.workflowId, name, nodes, connections, settings}
  return {...showExecution(row), data: run, workflowData, customData: run.resultData.metadata}
}

function checkedId(id: string): string {
  if (!/^\d+$/.test(id))
    throw new BatonError('invalid', 'invalid-request', `An execution's id is a number, not "${id}".`)
  return id
}

const instant = z.iso.datetime({offset: true}).transform(Date.parse).optional()
const statuses = z
  .string()
  .transform((names) => names.split(','))
  .pipe(z.array(z.enum(STATUSES)))

const dataQuery = {
  includeData: flagQuery,
  redactExecutionData: flagQuery.describe('Leaves the data out, even with includeData.'),
  ignoreDataSizeLimit: flagQuery.describe('Has no effect.'),
}

function wantsData(query: {includeData?: boolean; redactExecutionData?: boolean}): boolean {
  return Boolean(query.includeData && !query.redactExecutionData)
}

export const executionRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/executions',
    summary: 'List executions, newest first. As in n8n, new and running ones are listed only when asked for by status',
    query: z.strictObject({
      ...pagingQuery,
      cursor: pagingQuery.cursor.refine((cursor) => !cursor?.after || isExecutionId(cursor.after), 'is not a cursor'),
      ...dataQuery,
      projectId,
      workflowId: z.string().optional(),
      parentId: z.string().refine(isExecutionId).optional(),
      status: statuses.optional().describe('One status, or several separated by commas.'),
      startedAfter: instant,
      startedBefore: instant,
    }),
    result: pageOf(executionRecord),
    async handle({query}, backend) {
      const {limit, after} = pagingOf(query)
      const filter = {...query, before: after, statuses: query.status ?? [...FINAL_STATUSES, 'waiting' as const]}
      const {data: rows, nextCursor} = page(await backend.database.read(() => list(filter, limit + 1)), limit)
      if (!wantsData(query)) return {data: rows.map(showExecution), nextCursor}
      const data: ExecutionRecord[] = []
      for (const {id} of rows) {
        const loaded = await backend.database.read(() => load(id))
        if (loaded && filter.statuses.includes(loaded.row.status)) data.push(await showWithData(loaded, backend))
      }
      return {data, nextCursor}
    },
  }),
  route({
    method: 'GET',
    path: '/executions/{id}',
    summary: 'Read an execution',
    query: z.strictObject(dataQuery),
    result: executionRecord,
    async handle({params, query}, backend) {
      const id = checkedId(params.id)
      const {executions} = backend
      return wantsData(query)
        ? showWithData(await executions.load(id), backend)
        : showExecution(await executions.find(id))
    },
  }),
  route({
    method: 'DELETE',
    path: '/executions/{id}',
    summary: 'Delete an execution, stopping it first if it has not ended',
    result: executionRecord,
    async handle({params: {id}}, {executions}) {
      const row = await executions.find(checkedId(id))
      await executions.delete(id)
      return showExecution(row)
    },
  }),
  route({
    method: 'POST',
    path: '/executions/{id}/stop',
    summary: 'Cancel an execution and the sub-workflows that it awaits',
    result: executionRecord,
    async handle({params: {id}}, {executions}) {
      await executions.stop(checkedId(id))
      return showExecution(await executions.find(id))
    },
  }),
  route({
    method: 'POST',
    path: '/executions/stop',
    summary: 'Cancel many executions',
    body: z.strictObject({
      status: z.array(z.enum(['queued', 'new', 'running', 'waiting'])).min(1),
      workflowId: z.string().optional(),
      startedAfter: instant,
      startedBefore: instant,
    }),
    result: z.object({stopped: z.number()}),
    async handle({body: {status, workflowId, ...times}}, {executions}) {
      const statuses = status.map((name) => (name === 'queued' ? 'new' : name))
      return {
        stopped: await executions.stopMany({
          ...times,
          statuses,
          workflowId: workflowId === 'all' ? undefined : workflowId,
        }),
      }
    },
  }),
  route({
    method: 'POST',
    path: '/executions/{id}/retry',
    summary: 'Continue a failed execution as a new one, and answer when that has ended or is waiting',
    body: z.object({loadWorkflow: z.boolean().optional()}),
    result: executionRecord,
    async handle(request, backend) {
      const {executions} = backend
      const id = await executions.retry(checkedId(request.params.id), {
        withCurrentWorkflow: request.body.loadWorkflow,
        keep: true,
      })
      await executions.untilAtRest(id, request.signal)
      return showWithData(await executions.load(id), backend)
    },
  }),
  route({
    method: 'POST',
    path: '/executions/{id}/resume',
    summary: 'Wake a waiting execution now, or continue a crashed or failed one from its checkpoint',
    body: z.strictObject({input: inputItems, fromCheckpoint: z.boolean().optional(), keep: z.boolean().optional()}),
    result: z.object({executionId: z.string()}),
    async handle({params: {id}, body: {input, fromCheckpoint, keep}}, {executions}) {
      if (fromCheckpoint) return {executionId: await executions.retry(checkedId(id), {keep})}
      await executions.resume(checkedId(id), input, keep)
      return {executionId: id}
    },
  }),
]
