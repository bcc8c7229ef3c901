import type {Status} from '../../store/execution-row.js'
import {BatonError} from '../../support/errors.js'
import type {ApiClient} from '../api/client.js'
import {wrongUsage} from '../bases/base-command.js'
import {requireUnlessAsking} from '../terminal/choosing.js'
import {canAsk, pick} from '../terminal/prompts.js'
import {columns} from '../terminal/style.js'
import {some} from '../terminal/wording.js'
import {type Filter, type FilterFlags, hasFilter, queryOf, readFilter} from './filters.js'
import {executionRows, failureCell} from './listing.js'

const MAX_CHOICES = 100

/** How a command was told which execution is meant. With neither, it asks. */
export interface ExecutionChoice {
  readonly id?: string
  readonly filter?: Filter
}

/** Call it before connecting, so that wrong usage is reported as such whatever state the instance is in. */
export async function readChoice(id: string | undefined, flags: FilterFlags): Promise<ExecutionChoice> {
  if (id && hasFilter(flags)) throw wrongUsage('Give either an id or filters.')
  requireUnlessAsking(id || hasFilter(flags), 'the id of an execution')
  return hasFilter(flags) ? {filter: await readFilter(flags)} : {id}
}

/** The id that was given, else the only one that the filter finds, else one picked from the latest. */
export async function chooseExecution(
  api: ApiClient,
  {id, filter}: ExecutionChoice,
  statuses: readonly Status[],
): Promise<string> {
  if (id) return id
  const executions = await api.executions({...(await queryOf(api, filter ?? {})), statuses}, MAX_CHOICES)
  const [first, second] = executions
  if (!first) throw new BatonError('notFound', 'no-execution', 'There is no execution to choose from.')
  if (filter && !second) return first.id
  const ids = executions.map((execution) => execution.id)
  if (!canAsk()) throw wrongUsage(`Several executions match. Give one id of ${some(ids)}.`)
  const rows = executionRows(executions, await api.workflows())
  const lines = columns(
    executions.map((execution, at) => [...(rows[at] ?? []), failureCell(execution)]),
    [0],
  )
  return pick(
    'Which execution?',
    ids.map((value, at) => ({value, name: lines[at] as string})),
  )
}
