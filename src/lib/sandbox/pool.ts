import type {SandboxSettings} from '../config/nodes.js'
import type {Sandbox, SandboxRequest} from '../expressions/sandbox.js'
import type {Json} from '../support/json.js'
import type {Logger} from '../support/log.js'
import {overdueMessage} from './failures.js'
import {type Job, SandboxError, SandboxProcess} from './sandbox-process.js'

/** One process does all the work. The others start only while it is held up. */
const MAX_PROCESSES = 4
const SPARE_IDLE_MS = 10_000
/** How often deadlines and stops are looked at. */
const TICK_MS = 50

/** Starts no process until the first request. */
export function createSandbox(settings: SandboxSettings, log: Logger): Sandbox {
  return new Pool(settings, log)
}

class Pool implements Sandbox {
  private readonly processes = new Set<SandboxProcess>()
  /** Jobs that wait because every process is held up. */
  private backlog: Job[] = []
  private clock: NodeJS.Timeout | undefined
  private isClosed = false

  constructor(
    private readonly settings: SandboxSettings,
    private readonly log: Logger,
  ) {}

  run(request: SandboxRequest): Promise<Json> {
    return new Promise((resolve, reject) => {
      this.dispatch({request, resolve, reject, since: performance.now(), hasBegun: false, losses: 0})
    })
  }

  async close(): Promise<void> {
    this.isClosed = true
    clearInterval(this.clock)
    this.dispatchAll([])
    const processes = [...this.processes]
    for (const sandbox of processes) sandbox.kill()
    await Promise.all(processes.map(({exited}) => exited))
  }

  private dispatch(job: Job): void {
    if (this.isClosed) return void job.reject(new SandboxError('The sandbox has been closed'))
    this.clock ??= setInterval(() => this.tick(), TICK_MS)
    this.clock.ref()
    for (const sandbox of this.processes) if (sandbox.isAvailable) return void sandbox.take(job)
    if ([...this.processes].filter(({isRetired}) => !isRetired).length < MAX_PROCESSES) this.start().take(job)
    else this.backlog.push(job)
  }

  private dispatchAll(returned: readonly Job[]): void {
    for (const job of [...returned, ...this.backlog.splice(0)]) this.dispatch(job)
  }

  private start(): SandboxProcess {
    const sandbox = new SandboxProcess(this.settings, {
      onReturned: (jobs) => this.dispatchAll(jobs),
      onFree: () => this.dispatchAll([]),
      onExit: (reason) => {
        this.processes.delete(sandbox)
        if (reason) this.log.warn(reason)
      },
    })
    this.processes.add(sandbox)
    return sandbox
  }

  /** The parent owns the clock: one timer serves all jobs, and a job that ends quickly never meets it. */
  private tick(): void {
    const now = performance.now()
    this.backlog = this.backlog.filter((job) => {
      const error = this.reasonToCancel(job, now)
      if (error) job.reject(error)
      return !error
    })
    const [first] = this.processes
    let jobCount = this.backlog.length
    for (const sandbox of this.processes) {
      for (const [id, job] of sandbox.jobs) {
        const error = this.reasonToCancel(job, now, sandbox.graceMsOf(id))
        if (error) sandbox.cancel(id, error)
      }
      jobCount += sandbox.jobs.size
      const isSpare = sandbox !== first && now - sandbox.lastUsed > SPARE_IDLE_MS
      if (sandbox.jobs.size === 0 && (isSpare || sandbox.isRetired)) sandbox.kill()
    }
    if (jobCount > 0) return
    this.clock?.unref()
    if (this.processes.size > 1) return
    clearInterval(this.clock)
    this.clock = undefined
  }

  private reasonToCancel({request, since}: Job, now: number, graceMs = 0): Error | undefined {
    if (now - since < TICK_MS) return undefined
    if (request.stop?.signal.aborted) return new SandboxError('The execution was stopped')
    const {timeoutMs} = this.settings
    if (now - since < timeoutMs + graceMs) return undefined
    return new SandboxError(overdueMessage(timeoutMs))
  }
}
