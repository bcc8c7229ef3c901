import {setMaxListeners} from 'node:events'
import type {ApiParts} from '../http/api/parts.js'
import type {Leadership} from '../runtime/leader/leadership.js'
import {Presence} from '../runtime/worker/presence.js'
import type {Worker} from '../runtime/worker/worker.js'
import {untilAborted} from '../support/async.js'
import {systemClock} from '../support/clock.js'
import {duty, EVERY_SECOND} from '../support/duty.js'
import {createLogger} from '../support/log.js'
import type {Repeating} from '../support/repeat.js'
import {type Core, wireCore} from './wiring/core.js'
import {openAll} from './wiring/opening.js'
import {type InstanceOptions, publicRole} from './wiring/options.js'
import type {Listening} from './wiring/server.js'
import type {Working} from './wiring/worker.js'

/**
 * The one place where parts meet, with the files of `wiring/`. It opens the stores and starts nothing. It sets no global
 * and no process listener, so several instances can live in one process.
 */
export async function createInstance(given: InstanceOptions): Promise<Instance> {
  const {settings, role = 'main', clock = systemClock, observers = [], create = true} = given
  const {log = createLogger(settings.log), catalogue = (usual) => usual} = given
  const options = {settings, role, log, clock, catalogue, observers, create}
  const opened = await openAll(options)
  try {
    let working: Working | undefined
    const core = await wireCore(opened, options, () => working?.worker)
    const runsWorkflows = role === 'worker' || (role !== 'offline' && settings.executions.mode === 'regular')
    // Each role loads only the code that it uses.
    if (runsWorkflows) working = (await import('./wiring/worker.js')).wireWorker(core, given.concurrency)
    return new Instance(core, working, opened.close)
  } catch (error) {
    await opened.close()
    throw error
  }
}

/** The life of one process's share of baton: it listens, starts, drains and closes. */
export class Instance {
  private readonly draining = new AbortController()
  private operating: Promise<ApiParts> | undefined
  private listening: Listening | undefined
  private presence: Presence | undefined
  private counting: Repeating | undefined
  private leadership: Leadership | undefined
  private drained: Promise<void> | undefined

  constructor(
    readonly core: Core,
    private readonly working: Working | undefined,
    private readonly disconnect: () => Promise<void>,
  ) {
    setMaxListeners(0, this.draining.signal)
  }

  get worker(): Worker | undefined {
    return this.working?.worker
  }

  /** Workflows, executions, credentials, variables and tags, as an operator acts on them. */
  operator(): Promise<ApiParts> {
    this.operating ??= import('./wiring/operator.js').then(({wireOperator}) =>
      wireOperator(this.core, this.draining.signal),
    )
    return this.operating
  }

  /** Opens the role's port. A worker has one only for its health, and only if its settings ask for that. */
  async listen(): Promise<void> {
    const {core} = this
    const {workerHealthPort} = core.settings.http
    if (core.role === 'worker' && !workerHealthPort) return
    const {serveCalls, serveHealth} = await import('./wiring/server.js')
    this.listening ??= await (core.role === 'worker' && workerHealthPort
      ? serveHealth(core, workerHealthPort)
      : serveCalls(core, this.draining.signal, () => this.operator()))
  }

  /** Sends heartbeats, takes jobs and stands for leader, as far as its role does. */
  async start(): Promise<void> {
    const {core, worker} = this
    const candidate = core.role === 'main' ? (await import('./wiring/leader.js')).wireLeader(core) : undefined
    this.presence = new Presence({...core, role: publicRole(core.role), worker, owners: candidate?.owners})
    if (core.role === 'main' || core.role === 'webhook') {
      this.counting = duty('Counting the backlog', EVERY_SECOND, () => core.backlog.count(), core)
    }
    await this.working?.takeJobs()
    this.leadership = candidate?.stand()
  }

  /**
   * Finishes what is in hand, for as long as the settings say or until `hurry` aborts, and gives up the rest. Safe to
   * call twice.
   */
  drain(hurry?: AbortSignal): Promise<void> {
    this.drained ??= (async () => {
      const overdue = new AbortController()
      const cancel = this.core.clock.after(this.core.settings.shutdownGraceMs, () => overdue.abort())
      await this.stopParts(hurry ? AbortSignal.any([hurry, overdue.signal]) : overdue.signal).finally(cancel)
    })()
    return this.drained
  }

  /** Drains it, and closes all that it holds open. Safe to call twice. */
  close(hurry?: AbortSignal): Promise<void> {
    return this.drain(hurry)
      .finally(() => this.core.tracing?.close())
      .finally(this.disconnect)
  }

  private async stopParts(deadline: AbortSignal): Promise<void> {
    const answered = this.listening?.stopAccepting()
    this.draining.abort()
    await untilAborted(deadline, this.leadership?.resign())
    // Jobs are still taken meanwhile, as a caller may be waiting for one.
    await untilAborted(deadline, answered)
    void this.counting?.stop()
    await this.presence?.leave(deadline)
    this.core.throttle.stop()
    await this.listening?.close()
  }
}
