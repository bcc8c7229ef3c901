import {Flags} from '@oclif/core'
import type {ApiClient, ExecutionQuery} from '../api/client.js'
import {wrongUsage} from '../bases/base-command.js'
import {chooseWorkflow} from '../terminal/choosing.js'
import {readTime} from './times.js'

export const filterFlags = {
  workflow: Flags.string({summary: "Only this workflow's.", helpValue: 'WORKFLOW', helpGroup: 'FILTER'}),
  since: Flags.string({
    summary: 'Only those that failed, or else were created, since an age or a time: 15m, 09:30, 2026-03-01.',
    helpValue: 'TIME',
    helpGroup: 'FILTER',
  }),
  until: Flags.string({summary: 'Only those up to an age or a time.', helpValue: 'TIME', helpGroup: 'FILTER'}),
  search: Flags.string({
    summary: 'Only those with this text in an item or an error, in any case.',
    helpValue: 'TEXT',
    helpGroup: 'FILTER',
  }),
  data: Flags.string({
    summary: 'Only those with this custom data, as the Execution Data node saves it.',
    helpValue: 'KEY=VALUE',
    helpGroup: 'FILTER',
    multiple: true,
    multipleNonGreedy: true,
  }),
}

export const unresolvedFlag = Flags.boolean({
  summary: 'Only failures of which no retry has succeeded or is under way.',
  helpGroup: 'FILTER',
})

export interface FilterFlags {
  readonly workflow?: string
  readonly since?: string
  readonly until?: string
  readonly search?: string
  readonly data?: readonly string[]
  readonly unresolved?: boolean
}

/** The filter flags once they are read. Its workflow is still as it was typed. */
export type Filter = Omit<ExecutionQuery, 'workflowId' | 'statuses'> & {readonly workflow?: string}

export function hasFilter({workflow, since, until, search, data, unresolved}: FilterFlags): boolean {
  return Boolean(unresolved) || [workflow, since, until, search, data].some((value) => value !== undefined)
}

/** Call it before connecting, so that wrong usage is reported as such whatever state the instance is in. */
export async function readFilter(flags: FilterFlags, now = Date.now()): Promise<Filter> {
  const {workflow, search, data, unresolved} = flags
  const since = flags.since === undefined ? undefined : await readTime(flags.since, 'since', now)
  const until = flags.until === undefined ? undefined : await readTime(flags.until, 'until', now)
  if (since !== undefined && until !== undefined && since > until) {
    const range = `--since ${flags.since} is later than --until ${flags.until}`
    throw wrongUsage(`${range}. The earlier time comes first, as in --since 2h --until 1h.`)
  }
  // An empty value, as from a shell variable that is not set, must not select everything.
  if (workflow === '') throw wrongUsage('Give --workflow the id or name of a workflow.')
  if (search === '') throw wrongUsage('Give --search some text, such as --search 4711.')
  const wrong = data?.find((entry) => !/^[^=]+=/.test(entry))
  if (wrong !== undefined) throw wrongUsage(`Cannot read --data "${wrong}". Give KEY=VALUE, such as order=4711.`)
  const instant = (time?: number): string | undefined => (time === undefined ? time : new Date(time).toISOString())
  return {workflow, search, data, since: instant(since), until: instant(until), unresolved: unresolved || undefined}
}

/** The filter as the API takes it. */
export async function queryOf(api: ApiClient, {workflow, ...rest}: Filter): Promise<Omit<ExecutionQuery, 'statuses'>> {
  return {...rest, workflowId: workflow && (await chooseWorkflow(api, workflow)).id}
}
