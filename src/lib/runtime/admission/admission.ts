import {admit, type WakeRequest, wake} from '../../store/queries/admission.js'
import {RunEncoder} from '../../store/run-codec.js'
import {BatonError} from '../../support/errors.js'
import type {Executor} from '../execution/executor.js'
import type {Services} from '../services.js'
import {type Launch, queuedAs, rowFor} from './launch.js'
import {type Lane, laneOf} from './queues.js'

/** How many executions one process runs at once when no limit is set. More than that wait as rows, not in memory. */
export const MAX_IN_PROCESS = 10_000

export interface InProcess {
  readonly executor: Executor
  /** The lanes that have no limit, so that their executions need no job. */
  readonly lanes: ReadonlySet<Lane>
}

/** The switchboard: commits an execution's row, then runs it in this process or gives it a job. */
export class Admission {
  /** How many jobs were waiting at the last count. */
  private waitingJobs = 0

  constructor(
    private readonly services: Services,
    private inProcess: InProcess | undefined,
  ) {}

  /** Resolves after the commit. `stale` means that the launch's revision has passed, and nothing was stored. */
  async start(launch: Launch): Promise<{id: string; isRepeat: boolean} | 'stale'> {
    const {database, dispatcher, owner} = this.services
    const {version, mode, run, origin, caller, parent} = launch
    // Whoever takes the job of a workflow that cannot run ends it with the reason, before any node has run.
    const executor = version.problems.length === 0 ? this.executorFor(laneOf(mode)) : undefined
    if (!executor) this.assertRoom()
    const row = rowFor(launch, executor && owner)
    const admission = await database.write(() => admit(row))
    if (admission === 'stale' || admission.isRepeat) return admission
    const {id} = admission
    if (executor) {
      const encoder = new RunEncoder(run)
      void executor.execute({
        id,
        epoch: 0,
        mode,
        version,
        run,
        encoder,
        spentMs: 0,
        origin,
        caller,
        parent,
      })
    } else dispatcher.dispatch(queuedAs(id, row))
    return admission
  }

  /** Continues a waiting execution, on whichever process takes its job. Says whether this call was the one to do it. */
  async wake(request: WakeRequest): Promise<boolean> {
    const woken = await this.services.database.write(() => wake(request))
    if (woken) this.services.dispatcher.dispatch(woken)
    return woken !== undefined
  }

  async countBacklog(): Promise<void> {
    this.waitingJobs = (await this.services.dispatcher.lanes.production.counts()).waiting
  }

  /** From now on, what is admitted stays `new` for another process, or the next boot. */
  stopRunningInProcess(): void {
    this.inProcess = undefined
  }

  private executorFor(lane: Lane): Executor | undefined {
    const {inProcess} = this
    if (!inProcess?.lanes.has(lane) || this.services.deployment.snapshot.isPaused) return undefined
    return inProcess.executor.active.size < MAX_IN_PROCESS ? inProcess.executor : undefined
  }

  assertRoom(): void {
    const {maxBacklog} = this.services.settings.executions
    if (this.waitingJobs < maxBacklog) return
    throw new BatonError('unavailable', 'backlog-full', `${maxBacklog} executions are already queued; try again later.`)
  }
}
