import type {ListedExecution, Total} from '../../http/api/execution-list.js'
import type {WorkflowSummary} from '../../http/api/operator.js'
import {isFinal} from '../../store/execution-row.js'
import type {ApiClient, ExecutionQuery} from '../api/client.js'
import {byStatus, plain, style, table} from '../terminal/style.js'
import {counted, duration, relativeTime} from '../terminal/wording.js'
import {awaitedBy} from './awaited.js'

const HEAD = ['ID', 'STATUS', 'WORKFLOW', 'MODE', 'CREATED', 'TOOK', 'DETAIL']
/** Rows that are printed later line up with this many of the first. */
const RULING_ROWS = 100

const MARKS = {resolved: 'resolved', retried: 'retried', retrying: 'retrying', awaited: 'see parent'} as const

export interface Listing {
  readonly executions: ListedExecution[]
  /** Unknown in a search for text. */
  readonly total?: Total
}

/** `onFound` gets a search's matches as they come, and any other list at once. */
export async function findAll(
  api: ApiClient,
  query: ExecutionQuery,
  limit: number,
  onFound?: (executions: ListedExecution[]) => Promise<void>,
  signal?: AbortSignal,
): Promise<Listing> {
  const executions: ListedExecution[] = []
  let total: Total | undefined
  for await (const page of api.executionPages(query, limit)) {
    executions.push(...page.data)
    total ??= page.total
    if (query.search && page.data.length > 0) await onFound?.(page.data)
    if (signal?.aborted) break
  }
  if (!query.search && executions.length > 0) await onFound?.(executions)
  return {executions, total}
}

/** A table that can be printed in parts. */
export class ExecutionTable {
  private readonly ruling: string[][] = []

  constructor(private readonly api: ApiClient) {}

  /** The lines for these executions, with the heading if they are the first. */
  async add(executions: readonly ListedExecution[]): Promise<string[]> {
    const rows = executionRows(executions, await this.api.workflows())
    for (const [at, execution] of executions.entries())
      rows[at]?.push(tookOf(execution), await this.detailOf(execution))
    const {ruling} = this
    const lines = table(HEAD, [...ruling, ...rows], [5]).slice(ruling.length && ruling.length + 1)
    ruling.push(...rows.slice(0, RULING_ROWS - ruling.length))
    return lines
  }

  private async detailOf(execution: ListedExecution): Promise<string> {
    return execution.waitFor ? `waits for ${await awaitedBy(execution, this.api)}` : failureCell(execution)
  }
}

/** Id, status, workflow, mode and age. */
export function executionRows(
  executions: readonly ListedExecution[],
  workflows: readonly WorkflowSummary[],
): string[][] {
  const names = new Map(workflows.map(({id, name}) => [id, name]))
  return executions.map(({id, status, resolution = 'unresolved', workflowId, mode, createdAt}) => [
    id,
    resolution === 'unresolved' ? byStatus(status) : style.dim(`${status} (${MARKS[resolution]})`),
    plain(names.get(workflowId) ?? workflowId, 40),
    mode,
    relativeTime(createdAt),
  ])
}

export function failureCell({failure}: Pick<ListedExecution, 'failure'>): string {
  if (!failure) return ''
  const message = plain(failure.message.replace(/\s+/g, ' '), 80)
  return failure.node === null ? message : `${plain(failure.node, 30)}: ${message}`
}

export function totalLine({executions: {length}, total}: Listing, limit: number): string {
  const more = 'Raise --limit, or narrow the search, to see others.'
  if (length === 0) return 'There are no such executions.'
  if (!total) return length < limit ? `${counted(length, 'execution')}.` : `The newest ${length} that match. ${more}`
  if (total.isExact && total.count <= length) return `${counted(length, 'execution')}.`
  return `The newest ${length} of ${total.isExact ? '' : 'more than '}${counted(total.count, 'execution')}. ${more}`
}

function tookOf({status, startedAt, stoppedAt}: ListedExecution): string {
  return isFinal(status) && startedAt && stoppedAt ? duration(Date.parse(stoppedAt) - Date.parse(startedAt)) : '-'
}
