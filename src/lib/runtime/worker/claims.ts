import type {RecoveryMode} from '../../config/executions.js'
import type {ChildResult} from '../../engine/host.js'
import type {Database} from '../../store/database.js'
import type {Owner} from '../../store/execution-row.js'
import {patiently} from '../../store/patience.js'
import {type Claimed, claim, reissue} from '../../store/queries/admission.js'
import {find} from '../../store/queries/executions.js'
import {RunEncoder} from '../../store/run-codec.js'
import type {Clock} from '../../support/clock.js'
import {messageOf} from '../../support/errors.js'
import type {Logger} from '../../support/log.js'
import type {Job} from '../../transport/job-queue.js'
import type {Assignment} from '../admission/launch.js'
import type {Queues} from '../admission/queues.js'
import type {Throttle} from '../admission/throttle.js'
import type {AwaitedBy} from '../execution/active-execution.js'
import type {Endings} from '../execution/endings.js'
import type {Executor} from '../execution/executor.js'
import type {Observer} from '../observe/events.js'
import type {Deployment} from '../workflows/deployment.js'
import type {Versions} from '../workflows/versions.js'

export interface ClaimParts {
  readonly owner: Owner
  readonly clock: Clock
  readonly log: Logger
  readonly database: Database
  readonly deployment: Deployment
  readonly versions: Versions
  readonly queues: Queues
  readonly throttle: Throttle
  readonly usualRecovery: RecoveryMode
  readonly endings: Endings
  readonly executor: Executor
  readonly observe: Observer | undefined
  readonly logsJobs: boolean
}

/** Turns a job into a run: claims its row, reloads it, and hands it to the executor. */
export class Claims {
  /** The epoch of each job in hand, by execution. */
  readonly inHand = new Map<string, number>()

  constructor(private readonly parts: ClaimParts) {}

  /** Gives nothing if the job was not this process's to run. */
  async process(job: Job, awaitedBy?: AwaitedBy): Promise<ChildResult | undefined> {
    const {executionId, workflowId, epoch} = job
    if (this.inHand.get(executionId) === epoch) return undefined
    this.inHand.set(executionId, epoch)
    try {
      const claimed = await this.claim(job)
      if (!claimed) return void (await this.recoverUnheardClaim(job))
      if (this.parts.logsJobs) this.parts.log.info('Picked up a job', {executionId, workflowId})
      const assignment = await this.reload(job, claimed)
      const result = assignment && (await this.parts.executor.execute(assignment, awaitedBy))
      void this.parts.observe?.({type: 'job', hasFailed: !result || result.status === 'error'})
      return result
    } finally {
      if (this.inHand.get(executionId) === epoch) this.inHand.delete(executionId)
    }
  }

  private async claim(job: Job): Promise<Claimed | undefined> {
    const {database, deployment, owner, throttle, usualRecovery} = this.parts
    // While the queue is paused the row stays `new`, and the sweep gives it another job.
    for (
      let revision = deployment.current;
      !revision.isPaused;
      revision = await patiently(() => deployment.refresh())
    ) {
      const recovery = revision.policies.get(job.workflowId)?.recovery ?? undefined
      const isLimited = throttle.limits(job.workflowId, revision)
      const terms = {revision: revision.number, isLimited, recovery, usualRecovery}
      const claimed = await database.writePatiently(() => claim(job, owner, terms, this.parts.clock.now()))
      if (claimed !== 'stale') return claimed
    }
    return undefined
  }

  /** A claim whose commit went unanswered finds its own work when it is repeated. Nothing has run, so it goes back. */
  private async recoverUnheardClaim({executionId, epoch}: Job): Promise<void> {
    const {database, queues, owner} = this.parts
    const row = await patiently(() => database.read(() => find(executionId)))
    if (row?.status !== 'running' || row.owner !== owner.id || row.epoch !== epoch + 1) return
    if (this.parts.executor.active.has(executionId)) return
    const queued = await database.writePatiently(() => reissue(executionId, row.epoch, 'running'))
    if (queued) queues.enqueue(queued)
  }

  private async reload({executionId: id, epoch}: Job, claimed: Claimed): Promise<Assignment | undefined> {
    const {database, versions} = this.parts
    const {mode, spentMs, origin, caller, parent, wake, recovery, firstAttempt} = claimed
    try {
      const version = await patiently(() => versions.get(claimed.versionId))
      version.assertRunnable()
      const {run, encoder} = RunEncoder.decode(claimed.state, claimed.segments)
      return {
        id,
        epoch: epoch + 1,
        mode,
        version,
        run,
        encoder,
        spentMs,
        origin,
        caller,
        parent,
        wake,
        recovery,
        firstAttempt,
      }
    } catch (cause) {
      const error = {name: 'WorkflowOperationError', message: `The execution cannot be loaded: ${messageOf(cause)}`}
      const row = await database.read(() => find(id))
      if (row?.status === 'running') await this.parts.endings.endFromOutside(row, 'crashed', error)
      return undefined
    }
  }
}
