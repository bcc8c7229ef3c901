import {z} from 'zod'
import type {ExecutionSearch} from '../../runtime/data/stored-runs/search.js'
import {isFinal, type Status} from '../../store/execution-row.js'
import {BatonError} from '../../support/errors.js'
import {flagQuery, type KeyHolder} from './route.js'

const MAX_SEARCH_LENGTH = 1000
const MAX_ENTRIES = 10

export const instant = z.iso
  .datetime({offset: true, error: 'must be an instant, such as 2026-03-01T09:30:00Z'})
  .transform(Date.parse)
  .optional()

const entry = z
  .string()
  .regex(/^[^=]+=/, 'must be KEY=VALUE, such as order=4711')
  .transform((text): [string, string] => [text.slice(0, text.indexOf('=')), text.slice(text.indexOf('=') + 1)])

/** The filters that every route over many executions takes, in its query or its body. */
export const filterFields = {
  workflowId: z.string().optional(),
  since: instant.describe('The time of a failure is when it failed, and that of any other when it was created.'),
  until: instant,
  search: z.string().min(1).max(MAX_SEARCH_LENGTH).optional().describe('Text in its items or errors, in any case.'),
  data: z
    .preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(entry).max(MAX_ENTRIES).optional())
    .describe('KEY=VALUE of its custom data. It may be repeated.'),
}

export const filterQuery = {
  ...filterFields,
  unresolved: flagQuery.describe('Only failures of which no retry has succeeded or is under way, each once.'),
}

/** The filter to run for a caller. A read-only key may not read unfinished executions' data, so it finds none by that. */
export function filterFor(
  caller: KeyHolder,
  given: ExecutionSearch,
  statuses: readonly Status[],
): ExecutionSearch & {statuses: readonly Status[]} {
  const {since, until, search, data} = given
  if (since !== undefined && until !== undefined && since > until)
    throw new BatonError('invalid', 'invalid-request', '"since" is later than "until".')
  const isBarred = caller.isReadOnly && (search !== undefined || data !== undefined)
  return {...given, skipsSignatures: caller.isReadOnly, statuses: isBarred ? statuses.filter(isFinal) : statuses}
}
