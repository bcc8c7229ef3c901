import {patiently} from '../../store/patience.js'
import {type Claimed, claim, reissue} from '../../store/queries/admission.js'
import {find} from '../../store/queries/executions.js'
import {RunEncoder} from '../../store/run-codec.js'
import {messageOf} from '../../support/errors.js'
import type {Job} from '../../transport/job-queue.js'
import type {Assignment} from '../execution/active-execution.js'
import {endFromOutside} from '../execution/endings.js'
import type {Executor} from '../execution/executor.js'
import type {Services} from '../services.js'

/** Turns a job into a run: claims its row, reloads it, and hands it to the executor. */
export class Claims {
  /** The epoch of each job in hand, by execution. */
  readonly inHand = new Map<string, number>()

  constructor(
    private readonly services: Services,
    private readonly executor: Executor,
    private readonly logsJobs: boolean,
  ) {}

  async process(job: Job): Promise<void> {
    const {executionId, workflowId, epoch} = job
    if (this.inHand.get(executionId) === epoch) return
    this.inHand.set(executionId, epoch)
    try {
      const claimed = await this.claim(job)
      if (!claimed) return await this.recoverUnheardClaim(job)
      if (this.logsJobs) this.services.log.info('Picked up a job', {executionId, workflowId})
      const assignment = await this.reload(job, claimed)
      const result = assignment && (await this.executor.execute(assignment))
      const jobs = this.services.tallies.current?.jobs
      if (jobs) jobs[result && result.status !== 'error' ? 'completed' : 'failed']++
    } finally {
      if (this.inHand.get(executionId) === epoch) this.inHand.delete(executionId)
    }
  }

  private async claim(job: Job): Promise<Claimed | undefined> {
    const {database, deployment, owner} = this.services
    // While the queue is paused the row stays `new`, and the sweep gives it another job.
    for (let {snapshot} = deployment; !snapshot.isPaused; snapshot = await patiently(() => deployment.refresh())) {
      const {revision} = snapshot
      const claimed = await database.writePatiently(() => claim(job, owner, revision, Date.now()))
      if (claimed !== 'stale') return claimed
    }
    return undefined
  }

  /** A claim whose commit went unanswered finds its own work when it is repeated. Nothing has run, so it goes back. */
  private async recoverUnheardClaim({executionId, epoch}: Job): Promise<void> {
    const {database, dispatcher, owner} = this.services
    const row = await patiently(() => database.read(() => find(executionId)))
    if (row?.status !== 'running' || row.owner !== owner.id || row.epoch !== epoch + 1) return
    if (this.executor.active.has(executionId)) return
    const queued = await database.writePatiently(() => reissue(executionId, row.epoch, 'running'))
    if (queued) dispatcher.dispatch(queued)
  }

  private async reload({executionId: id, epoch}: Job, claimed: Claimed): Promise<Assignment | undefined> {
    const {database, versions} = this.services
    const {mode, spentMs, origin, caller, parent, wake} = claimed
    try {
      const version = await patiently(() => versions.get(claimed.versionId))
      version.assertRunnable()
      const {run, encoder} = RunEncoder.decode(claimed.state, claimed.segments)
      return {id, epoch: epoch + 1, mode, version, run, encoder, spentMs, origin, caller, parent, wake}
    } catch (cause) {
      const error = {name: 'WorkflowOperationError', message: `The execution cannot be loaded: ${messageOf(cause)}`}
      const row = await database.read(() => find(id))
      if (row?.status === 'running') await endFromOutside(row, 'crashed', error, this.services)
      return undefined
    }
  }
}
