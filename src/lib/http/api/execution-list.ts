import {z} from 'zod'
import type {ExecutionSearch} from '../../runtime/data/stored-runs/search.js'
import type {Database} from '../../store/database.js'
import {type ExecutionRow, isFinal} from '../../store/execution-row.js'
import {failuresOf, RESOLUTIONS} from '../../store/queries/failures.js'
import {count} from '../../store/queries/finding.js'
import {executionRecord, showExecution} from './execution-record.js'

/** An exact count of more would take as long as the table is large. */
const MAX_TOTAL = 10_000

const listedExecution = executionRecord.extend({
  failure: z.object({node: z.string().nullable(), message: z.string()}).optional().describe('Where and why it ended.'),
  resolution: z.enum(RESOLUTIONS).optional().describe('What has become of it, if it has failed or crashed.'),
})

const total = z.object({count: z.number(), isExact: z.boolean().describe('If not, there are more.')})

export const executionList = z.object({
  data: z.array(listedExecution),
  nextCursor: z.string().nullable(),
  total: total.optional().describe('With includeTotal, unless it is a search for text.'),
})

export type ListedExecution = z.output<typeof listedExecution>
export type ExecutionList = z.output<typeof executionList>
export type Total = z.output<typeof total>

export async function showListed(rows: readonly ExecutionRow[], database: Database): Promise<ListedExecution[]> {
  const ids = rows.filter(({status}) => isFinal(status) && status !== 'success').map(({id}) => id)
  const failures = new Map((await database.read(() => failuresOf(ids))).map((failure) => [failure.id, failure]))
  return rows.map((row) => {
    const {node = null, message, resolution} = failures.get(row.id) ?? {}
    const failure = typeof message === 'string' ? {node, message} : undefined
    return {...showExecution(row), failure, resolution: resolution ?? undefined}
  })
}

export async function totalOf(filter: ExecutionSearch, database: Database): Promise<Total | undefined> {
  if (filter.search) return undefined
  const counted = await database.read(() => count({...filter, before: undefined}, MAX_TOTAL + 1))
  return {count: Math.min(counted, MAX_TOTAL), isExact: counted <= MAX_TOTAL}
}
