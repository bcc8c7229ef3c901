import {z} from 'zod'
import {readStats} from '../../runtime/observe/stats.js'
import {instant} from './execution-filter.js'
import {type Route, route} from './route.js'

const DAY_MS = 86_400_000
const count = z.number()

const workflowStats = z.object({
  workflowId: z.string(),
  name: z.string().nullable(),
  runs: count.describe('All that ended, whether or not they are stored.'),
  failed: count.describe('Those that failed or crashed.'),
  canceled: count,
  p50Ms: z.number().nullable().describe('The median running time, to two digits.'),
  p95Ms: z.number().nullable(),
  slowestNode: z.object({name: z.string(), meanMs: z.number()}).nullable(),
  tokens: count,
  trend: z.array(z.object({runs: count, failed: count})).describe('The period in equal steps, roughly.'),
  errors: z
    .array(z.object({node: z.string().nullable(), message: z.string(), count}))
    .describe('The commonest among its stored failures.'),
})

export const statsRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/stats',
    summary: "Sum up each workflow's runs, failures, times and tokens",
    query: z.strictObject({since: instant.describe('Without it, the last 24 hours.')}),
    result: z.array(workflowStats),
    handle({query}, {database, clock}) {
      const now = clock.now()
      return readStats(database, {since: query.since ?? now - DAY_MS, now})
    },
  }),
]
