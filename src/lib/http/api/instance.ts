import {hostname} from 'node:os'
import {z} from 'zod'
import {ROLES} from '../../config/settings.js'
import {HOLDS, readBacklog} from '../../runtime/admission/backlog.js'
import {countByStatus, latestId} from '../../store/queries/executions.js'
import {countUnresolved} from '../../store/queries/failures.js'
import {setPaused} from '../../store/queries/state.js'
import {within} from '../../support/async.js'
import {VERSION} from '../../support/version.js'
import type {ApiParts} from './parts.js'
import {isoDate, type Route, route} from './route.js'

/** A status is wanted most when something is away, so it does not wait long for a transport. */
const TRANSPORT_PATIENCE_MS = 2000

const processRecord = z.object({
  pid: z.number(),
  host: z.string(),
  role: z.enum(ROLES),
  leader: z.boolean(),
  ready: z.boolean(),
  rss: z.number(),
  heapUsed: z.number(),
  respawns: z.number(),
  lastExit: z.object({pid: z.number(), cause: z.string(), at: z.string()}).nullable(),
  executions: z.array(z.string()).readonly(),
})

const count = z.number()
const workflowBacklog = z.object({
  workflowId: z.string(),
  name: z.string().nullable(),
  count,
  heldBy: z.enum(HOLDS).describe('What keeps its next execution from starting.'),
  limit: z.union([z.number(), z.string()]).nullable().describe("The policy's concurrency or rate, if that holds it."),
})
const statusRecord = z.object({
  version: z.string(),
  mode: z.enum(['regular', 'queue', 'hypervisor']),
  database: z.string(),
  transports: z.record(z.string(), z.string()),
  paused: z.boolean(),
  primary: z.object({pid: z.number()}).nullable(),
  processes: z.array(processRecord).nullable().describe('Null while the registry does not answer.'),
  publishedWorkflows: count,
  executions: z.object({new: count, running: count, waiting: count, error: count, crashed: count, canceled: count}),
  unresolved: count.describe('Failures of which no retry has succeeded or is under way, each once.'),
  queued: z.object({
    workflows: z.array(workflowBacklog).describe('The ten longest queues, longest first.'),
    others: z.object({workflows: count, count}),
  }),
  latestExecutionId: z.number().describe('Ids only rise, so two readings give a rate.'),
})

export type ProcessRecord = z.output<typeof processRecord>
export type StatusRecord = z.output<typeof statusRecord>

async function processesOf({transports}: ApiParts): Promise<Pick<StatusRecord, 'primary' | 'processes'>> {
  if (transports.supervision) {
    const {primary, children} = await transports.supervision.info()
    const processes = children.map(({lastExit, ...child}) => ({
      ...child,
      host: hostname(),
      lastExit: lastExit ? {...lastExit, at: isoDate(lastExit.at)} : null,
    }))
    return {primary, processes}
  }
  const listed = await within(TRANSPORT_PATIENCE_MS, transports.registry.list()).catch(() => undefined)
  const processes = listed
    ?.toSorted((a, b) => a.role.localeCompare(b.role) || a.startedAt - b.startedAt)
    .map(({id: _id, startedAt: _startedAt, ...figures}) => ({...figures, ready: true, respawns: 0, lastExit: null}))
  return {primary: null, processes: processes ?? null}
}

async function statusOf(parts: ApiParts): Promise<StatusRecord> {
  const {database, deployment, settings, transports} = parts
  const [snapshot, counts, unresolved, latestExecutionId, processes] = await Promise.all([
    deployment.refresh(),
    database.read(countByStatus),
    database.read(countUnresolved),
    database.read(latestId),
    processesOf(parts),
  ])
  return {
    version: VERSION,
    mode: transports.supervision ? 'hypervisor' : settings.executions.mode,
    database: database.dialect,
    transports: transports.kinds,
    paused: snapshot.isPaused,
    ...processes,
    publishedWorkflows: snapshot.published.size,
    executions: {new: 0, running: 0, waiting: 0, error: 0, crashed: 0, canceled: 0, ...counts},
    unresolved,
    queued: await readBacklog(database, snapshot),
    latestExecutionId,
  }
}

const pauseRoute = (path: string, summary: string, isPaused: boolean): Route =>
  route({
    method: 'POST',
    path,
    summary,
    result: statusRecord,
    async handle(_request, parts) {
      await parts.deployment.edit(async (now) => (now.isPaused === isPaused ? undefined : () => setPaused(isPaused)))
      return statusOf(parts)
    },
  })

export const instanceRoutes: Route[] = [
  route({
    method: 'GET',
    path: '/status',
    summary: "Read the instance's processes and its counts of executions",
    result: statusRecord,
    handle: (_request, parts) => statusOf(parts),
  }),
  pauseRoute('/queue/pause', 'Start no more executions; new ones are still accepted and stored', true),
  pauseRoute('/queue/continue', 'Start executions again', false),
]
