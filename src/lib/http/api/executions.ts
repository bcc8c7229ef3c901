import {z} from 'zod'
import {findExecutions} from '../../runtime/data/stored-runs/search.js'
import {type ExecutionRow, FINAL_STATUSES, isFinal, STATUSES, type Status} from '../../store/execution-row.js'
import {isExecutionId} from '../../store/queries/executions.js'
import {BatonError, found} from '../../support/errors.js'
import {forbidden} from './access.js'
import {filterFields, filterFor, filterQuery, instant} from './execution-filter.js'
import {type ExecutionList, executionList, showListed, totalOf} from './execution-list.js'
import {type ExecutionRecord, executionRecord, showExecution, showWithData} from './execution-record.js'
import {cursorAfter, pagingOf, pagingQuery} from './paging.js'
import type {ApiParts} from './parts.js'
import {flagQuery, inputItems, type KeyHolder, projectId, type Route, route, Streamed} from './route.js'

function checkedId(id: string): string {
  if (!/^\d+$/.test(id))
    throw new BatonError('invalid', 'invalid-request', `An execution's id is a number, not "${id}".`)
  return id
}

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

/** Until an execution has ended, its data may hold the link that resumes it, in any form that its nodes gave it. */
function maySeeData({isReadOnly}: KeyHolder, {status}: ExecutionRow): boolean {
  return !isReadOnly || isFinal(status)
}

async function withData(id: string, caller: KeyHolder, parts: ApiParts): Promise<Streamed<ExecutionRecord>> {
  const reading = found(await parts.storedRuns.stream(id), 'execution', id)
  if (maySeeData(caller, reading.row)) return new Streamed(showWithData(reading, parts.versions))
  throw forbidden(caller, `read the data of execution ${id} before that has ended, as it may hold a resume link`)
}

/** Reads one run at a time, and leaves out those that have moved on meanwhile. */
async function* pageWithData(
  rows: readonly ExecutionRow[],
  rest: Omit<ExecutionList, 'data'>,
  statuses: readonly Status[],
  caller: KeyHolder,
  parts: ApiParts,
): AsyncGenerator<string> {
  let separator = ''
  yield '{"data":['
  for (const {id} of rows) {
    const reading = await parts.storedRuns.stream(id)
    if (!reading || !statuses.includes(reading.row.status)) continue
    if (separator) yield separator
    if (maySeeData(caller, reading.row)) yield* showWithData(reading, parts.versions)
    else yield JSON.stringify(showExecution(reading.row))
    separator = ','
  }
  yield `],${JSON.stringify(rest).slice(1)}`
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
      ...filterQuery,
      includeTotal: flagQuery,
      parentId: z.string().refine(isExecutionId).optional(),
      status: statuses.optional().describe('One status, or several separated by commas.'),
      startedAfter: instant,
      startedBefore: instant,
    }),
    result: executionList,
    async handle({query, caller}, parts) {
      const {limit, after} = pagingOf(query)
      const filter = filterFor(caller, {...query, before: after}, query.status ?? [...FINAL_STATUSES, 'waiting'])
      const {rows, next} = await findExecutions(filter, limit, parts)
      const total = query.includeTotal ? await totalOf(filter, parts.database) : undefined
      const rest = {nextCursor: cursorAfter(next, limit), total}
      if (wantsData(query)) return new Streamed<ExecutionList>(pageWithData(rows, rest, filter.statuses, caller, parts))
      return {data: await showListed(rows, parts.database), ...rest}
    },
  }),
  route({
    method: 'GET',
    path: '/executions/{id}',
    summary: 'Read an execution',
    query: z.strictObject(dataQuery),
    result: executionRecord,
    async handle({params, query, caller}, parts) {
      const id = checkedId(params.id)
      return wantsData(query) ? withData(id, caller, parts) : showExecution(await parts.executions.find(id))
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
      ...filterFields,
      startedAfter: instant,
      startedBefore: instant,
    }),
    result: z.object({stopped: z.number()}),
    async handle({body: {status, workflowId, ...rest}, caller}, {executions}) {
      const statuses = status.map((name) => (name === 'queued' ? 'new' : name))
      const filter = {...rest, workflowId: workflowId === 'all' ? undefined : workflowId}
      return {stopped: await executions.stopMany(filterFor(caller, filter, statuses))}
    },
  }),
  route({
    method: 'POST',
    path: '/executions/{id}/retry',
    summary: 'Continue a failed execution as a new one, and answer when that has ended or is waiting',
    body: z.object({loadWorkflow: z.boolean().optional()}),
    result: executionRecord,
    async handle(request, parts) {
      const {executions} = parts
      const id = await executions.retry(checkedId(request.params.id), {
        version: request.body.loadWorkflow ? 'draft' : undefined,
        keep: true,
      })
      await executions.untilAtRest(id, request.signal)
      return withData(id, request.caller, parts)
    },
  }),
  route({
    method: 'POST',
    path: '/executions/{id}/resume',
    summary: 'Wake a waiting execution now, or continue a crashed or failed one from its checkpoint',
    body: z.strictObject({
      input: inputItems,
      fromCheckpoint: z.boolean().optional(),
      latest: z.boolean().optional().describe('With fromCheckpoint, goes on with the version that is published now.'),
      keep: z.boolean().optional(),
      questionId: z.string().optional().describe('Refuses the input unless this is the question that is open.'),
    }),
    result: z.object({executionId: z.string()}),
    async handle({params: {id}, body: {input, fromCheckpoint, latest, keep, questionId}}, {executions}) {
      const version = latest ? 'published' : undefined
      if (fromCheckpoint) return {executionId: await executions.retry(checkedId(id), {version, keep})}
      await executions.resume(checkedId(id), input, keep, questionId)
      return {executionId: id}
    },
  }),
]
