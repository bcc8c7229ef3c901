import type {ExecutionSettings} from '../../config/executions.js'
import {createRunExecutionData, type RunExecutionData} from '../../engine/run-object.js'
import type {Database} from '../../store/database.js'
import type {Claim, Origin, Owner} from '../../store/execution-row.js'
import {type Admitted, admit, admittingChild, type NewExecution, queuedAs} from '../../store/queries/admission.js'
import {find} from '../../store/queries/executions.js'
import {summaryOf} from '../../store/queries/failures.js'
import {assertRetryable, newestAttempt, retriedBefore} from '../../store/queries/retries.js'
import {RunEncoder} from '../../store/run-codec.js'
import {parseOrUndefined} from '../../store/sql.js'
import type {Clock} from '../../support/clock.js'
import {found} from '../../support/errors.js'
import type {RunError} from '../../workflow/items.js'
import type {StoredRuns} from '../data/stored-runs/stored-runs.js'
import type {Tracing} from '../observe/traces/tracing.js'
import {type Deployment, Outdated} from '../workflows/deployment.js'
import type {Version, Versions} from '../workflows/versions.js'
import {editedNodes} from './continuing.js'
import type {Assignment, ExecutionRequest, Launch} from './launch.js'
import {assertDepth, type Backlog, callRefusal} from './limits.js'
import {type Lane, laneOf, type Queues} from './queues.js'
import type {Throttle} from './throttle.js'

const PRIORITY = {top: 1, normal: 100} as const

/** What runs the executions that need no job. */
export interface LocalWorker {
  hasRoomFor(lane: Lane): boolean
  run(assignment: Assignment): void
}

export interface AdmissionParts {
  readonly settings: ExecutionSettings
  readonly clock: Clock
  readonly owner: Owner
  readonly database: Database
  readonly storedRuns: StoredRuns
  readonly deployment: Deployment
  readonly versions: Versions
  readonly queues: Queues
  readonly throttle: Throttle
  readonly backlog: Backlog
  readonly tracing: Tracing | undefined
  readonly localWorker: () => LocalWorker | undefined
}

/** With neither a failure nor an assignment, it is queued. */
export interface AdmittedChild {
  readonly id: string
  readonly failure?: RunError
  readonly assignment?: Assignment
}

/** An execution that has passed the checks, and its row as it is to be committed. */
interface Prepared {
  readonly run: RunExecutionData
  readonly row: NewExecution
}

/** The one way in. Every execution passes `rowFor`, which makes the checks, and none runs before its row is committed. */
export class Admission {
  constructor(private readonly parts: AdmissionParts) {}

  /** Commits the execution, and then runs it in this process or gives it a job. */
  async start(launch: Launch): Promise<Admitted & {readonly failure?: RunError}> {
    const {database, queues} = this.parts
    const worker = this.workerFor(launch)
    const {run, row} = this.prepare(launch, worker !== undefined)
    // A running parent must not fail for an outage, and a key makes the write safe to repeat.
    const manner = launch.parent && launch.key ? 'writePatiently' : 'write'
    const admitted = await database[manner](() => admit(row))
    if (!admitted) throw new Outdated()
    if (row.hasFailed) return {...admitted, failure: run.resultData.error}
    if (admitted.isRepeat) return admitted
    if (worker) worker.run(assignmentOf(admitted.id, launch.version, run, row))
    else queues.enqueue(queuedAs(admitted.id, row))
    return admitted
  }

  /** For a trigger that cannot be asked again, so that only its admission is repeated when the revision has passed. */
  async startWhilePublished(launch: Launch): Promise<void> {
    const {id, workflowId} = launch.version
    await this.parts.deployment.attempt(async (revision) => {
      if (revision.published.get(workflowId)?.versionId === id) await this.start({...launch, revision})
    })
  }

  /**
   * Commits a child for its parent to run in its own slot, unless a policy holds it back. Gives nothing if the parent's
   * claim is gone.
   */
  async startAwaited(launch: Launch, parent: Claim): Promise<AdmittedChild | undefined> {
    const {database, throttle, queues} = this.parts
    const {version, origin} = launch
    const isHeld = throttle.limits(version.workflowId) && !origin?.limitedAbove?.includes(version.workflowId)
    const {run, row} = this.prepare(launch, !isHeld)
    const admitted = await database.writePatiently(admittingChild(row, parent))
    if (!admitted) throw new Outdated()
    if (admitted === 'orphan') return undefined
    const {id} = admitted
    if (row.hasFailed) return {id, failure: run.resultData.error}
    if (!isHeld) return {id, assignment: assignmentOf(id, version, run, row)}
    queues.enqueue(queuedAs(id, row))
    return {id}
  }

  /**
   * Admits a new attempt at the work of the execution `id`, and gives its id. It goes on from where the newest attempt
   * stood, with that one's version unless it is given another.
   */
  async retry(
    id: string,
    origin: Origin,
    {version: given, once}: {version?: Version; once?: boolean},
  ): Promise<string> {
    const {database, versions, storedRuns, queues} = this.parts
    const {firstAttempt, ...last} = found(await database.read(() => newestAttempt(id)), 'execution', id)
    await database.read(() => assertRetryable(id, firstAttempt))
    if (once && last.id !== id) throw retriedBefore(id, last.id)
    const before = await versions.get(last.versionId)
    const version = given ?? before
    const failed = this.parts.tracing && (await database.read(() => find(id)))
    const cause = failed && parseOrUndefined<Origin>(failed.origin)?.trace
    const execution = this.rowFor({version, origin, cause, mode: 'retry', parent: {id, relation: 'retry'}}, false)
    const request = {
      execution,
      firstAttempt,
      nodes: [...version.plan.nodes.keys()],
      edited: editedNodes(before, version),
    }
    const retryId = found(await storedRuns.read('retry', last.id, request), 'execution', id).result
    queues.enqueue(queuedAs(retryId, execution))
    return retryId
  }

  /** For an execution that another transaction is to commit, as an error run is with the ending that causes it. */
  rowOf(launch: Launch): NewExecution {
    return this.prepare(launch, false).row
  }

  private prepare(launch: Launch, runsHere: boolean): Prepared {
    const {run = createRunExecutionData(launch.start), wake, continues} = launch.continued ?? {}
    run.parentExecution = launch.start.parentExecution
    if (launch.failure) run.resultData.lastNodeExecuted = launch.start.node
    run.resultData.error = launch.failure ?? this.refusalOf(launch)
    const hasFailed = run.resultData.error && summaryOf(run.resultData.error, run.resultData.lastNodeExecuted)
    const row = this.rowFor(launch, runsHere || hasFailed !== undefined)
    const owner = runsHere && !hasFailed ? this.parts.owner : undefined
    return {run, row: Object.assign(row, {owner, hasFailed, wake, continues, save: new RunEncoder(run).inline()})}
  }

  private rowFor(request: ExecutionRequest, needsNoJob: boolean): Omit<NewExecution, 'save'> {
    const {settings, backlog, clock, deployment} = this.parts
    const {version, mode, origin, parent} = request
    assertDepth(origin?.depth ?? 0, settings)
    // Where nobody is there to be refused, whoever takes the job ends it with the reason, before any node has run.
    if (mode !== 'webhook' && mode !== 'trigger' && mode !== 'error') version.assertRunnable()
    // What a running execution starts belongs to work that has been accepted already.
    if (!needsNoJob && (!parent || parent.relation === 'retry')) backlog.assertRoom()
    const own = deployment.current.policies.get(version.workflowId)?.recovery
    const recovery = own ?? request.parentsRecovery ?? settings.recovery
    const trace = this.parts.tracing?.place(request)
    return {
      recovery: recovery === 'off' ? undefined : recovery,
      workflowId: version.workflowId,
      versionId: version.id,
      mode,
      priority: request.priority ?? (laneOf(mode) === 'unlimited' ? PRIORITY.top : PRIORITY.normal),
      at: clock.now(),
      origin: trace ? {...origin, trace} : origin,
      parent,
      caller: request.caller,
      revision: request.revision?.number,
      key: request.key,
      staticData: request.staticData,
    }
  }

  /** A call that the workflow's caller policy forbids is kept as a failed execution, so that the refusal shows. */
  private refusalOf({version, start: {parentExecution}}: Launch): RunError | undefined {
    const message = parentExecution && callRefusal(version, parentExecution.workflowId, this.parts.settings)
    return message ? {name: 'WorkflowOperationError', message, timestamp: this.parts.clock.now()} : undefined
  }

  private workerFor({version, mode, parent}: Launch): LocalWorker | undefined {
    const needsJob = parent || version.problems.length > 0 || this.parts.throttle.limits(version.workflowId)
    const worker = needsJob ? undefined : this.parts.localWorker()
    return worker?.hasRoomFor(laneOf(mode)) ? worker : undefined
  }
}

function assignmentOf(id: string, version: Version, run: RunExecutionData, row: NewExecution): Assignment {
  const {mode, origin, caller, parent, wake, recovery, continues} = row
  const [encoder, firstAttempt] = [new RunEncoder(run), continues?.firstAttempt]
  return {id, epoch: 0, mode, version, run, encoder, spentMs: 0, origin, caller, parent, wake, recovery, firstAttempt}
}
