import type {ExecutionSettings} from '../../config/executions.js'
import {filesFolder} from '../../config/home.js'
import type {Settings} from '../../config/settings.js'
import {createCatalogue} from '../../nodes/catalogue.js'
import {Admission, type LocalWorker} from '../../runtime/admission/admission.js'
import {Backlog} from '../../runtime/admission/limits.js'
import {type Lanes, Queues} from '../../runtime/admission/queues.js'
import {Throttle} from '../../runtime/admission/throttle.js'
import {StoredCredentials} from '../../runtime/credentials/stored-credentials.js'
import {StoredRuns} from '../../runtime/data/stored-runs/stored-runs.js'
import {Endings} from '../../runtime/execution/endings.js'
import {ErrorWorkflows} from '../../runtime/execution/error-workflows.js'
import type {EnvironmentParts} from '../../runtime/execution/node-environment.js'
import {Recovery} from '../../runtime/leader/recovery.js'
import {Counters} from '../../runtime/observe/counters.js'
import {combine, type Observer} from '../../runtime/observe/events.js'
import type {Tracing} from '../../runtime/observe/traces/tracing.js'
import {Pauses} from '../../runtime/waits/pauses.js'
import {ResumeUrls} from '../../runtime/waits/resume-urls.js'
import {Deployment} from '../../runtime/workflows/deployment.js'
import {Versions} from '../../runtime/workflows/versions.js'
import type {Queued} from '../../store/execution-row.js'
import {FileStore} from '../../store/file-store.js'
import type {Clock} from '../../support/clock.js'
import type {Logger} from '../../support/log.js'
import type {Cache} from '../../transport/cache.js'
import type {JobQueue} from '../../transport/job-queue.js'
import {MemoryJobQueue} from '../../transport/memory/job-queue.js'
import {Messages} from '../../transport/messages.js'
import type {Opened} from './opening.js'
import {type InstanceOptions, type InstanceRole, publicRole} from './options.js'

/** The parts that every role has. Only the wiring sees them all: each part's own type names the few that it takes. */
export interface Core extends Omit<Opened, 'close'> {
  readonly role: InstanceRole
  readonly settings: Settings
  readonly log: Logger
  readonly clock: Clock
  readonly cache: Cache
  readonly messages: Messages
  readonly counters: Counters | undefined
  readonly tracing: Tracing | undefined
  readonly observe: Observer | undefined
  readonly fileStore: FileStore
  readonly storedRuns: StoredRuns
  readonly versions: Versions
  readonly deployment: Deployment
  readonly credentials: StoredCredentials
  readonly environment: EnvironmentParts
  readonly throttle: Throttle
  readonly queues: Queues
  readonly backlog: Backlog
  readonly admission: Admission
  readonly pauses: Pauses
  readonly errorWorkflows: ErrorWorkflows
  readonly endings: Endings
  readonly recovery: Recovery
}

/** `localWorker` is asked late, as a worker's executions start others, and so it is built on admission. */
export async function wireCore(
  {close: _close, ...opened}: Opened,
  {role, settings, log, clock, catalogue, observers}: Required<Omit<InstanceOptions, 'concurrency'>>,
  localWorker: () => LocalWorker | undefined,
): Promise<Core> {
  const {owner, transports, database, packages, sandbox, resources, vault} = opened
  const {executions, http, metrics} = settings
  const {cache} = transports
  const messages = new Messages(transports.pubsub, owner.id)
  const isCacheShared = transports.kinds.cache !== 'memory'
  const counters = metrics.enabled ? new Counters({cache, isCacheShared, messages, settings: metrics}) : undefined

  // PostgreSQL is what hosts share, so with it the files go there too.
  const place = executions.fileStore ?? (database.dialect === 'postgres' ? 'database' : 'filesystem')
  const fileStore = new FileStore(database, filesFolder(settings), place, clock)
  const storedRuns = new StoredRuns(database, settings.database)
  const versions = new Versions(database, catalogue(createCatalogue(settings.nodes, packages)), clock)
  const process = {id: owner.id, role: publicRole(role)}
  const traced = role === 'offline' ? undefined : settings.tracing
  const traces = traced && (await import('../../runtime/observe/traces/tracing.js'))
  const tracing = traces && new traces.Tracing({settings: traced, process, versions, clock, log})
  const observe = combine(counters?.observe, tracing?.observe, ...observers)
  const deployment = await Deployment.load(database, versions, messages)
  const credentials = new StoredCredentials(deployment, vault, transports.locks, clock)
  const resumeUrls = new ResumeUrls(http, vault)
  const environment = {
    settings,
    clock,
    log,
    resources,
    sandbox,
    database,
    fileStore,
    credentials,
    deployment,
    resumeUrls,
  }

  const obeysPolicies = role !== 'execute' && role !== 'offline'
  const enqueue = (row: Queued): void => queues.enqueue(row)
  const throttle = new Throttle({database, deployment, clock, log, obeysPolicies, enqueue})
  const lanes = lanesOf(executions, transports.queue)
  const queues: Queues = new (role === 'offline' ? NoQueues : Queues)(lanes, throttle, log, observe)
  const backlog = new Backlog(database, executions.maxBacklog)
  const storing = {clock, database, storedRuns, versions, queues, throttle}
  const admission = new Admission({...storing, settings: executions, owner, deployment, backlog, tracing, localWorker})
  const pauses = new Pauses({...storing, resumeUrls, environment})
  const errorWorkflows = new ErrorWorkflows({deployment, admission, log, publicUrl: http.publicUrl})
  const endings = new Endings({...storing, messages, errorWorkflows, observe})
  const recovery = new Recovery({database, endings, queues, messages, clock, log, observe})
  return {
    ...opened,
    ...storing,
    role,
    settings,
    log,
    cache,
    messages,
    counters,
    tracing,
    observe,
    fileStore,
    deployment,
    credentials,
    environment,
    backlog,
    admission,
    pauses,
    errorWorkflows,
    endings,
    recovery,
  }
}

/** Rows stay `new`, and the next server's sweep gives them their jobs. */
class NoQueues extends Queues {
  override enqueue(): void {}
}

function lanesOf({mode}: ExecutionSettings, queue: JobQueue): Lanes {
  if (mode === 'queue') return {production: queue, evaluation: queue, unlimited: queue}
  return {production: queue, evaluation: new MemoryJobQueue(), unlimited: new MemoryJobQueue()}
}
