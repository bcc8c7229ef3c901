import type {NodeSettings} from '../config/nodes.js'
import type {Logger} from '../support/log.js'
import type {Peer} from './call-channel.js'
import {HostProcess} from './host-process.js'
import type {HostMethods} from './protocol.js'

/** Keeps one host that takes work. It is started on first use, and replaced when it has ended or is stuck. */
export class HostPool {
  private readonly started = new Set<HostProcess>()
  private current: HostProcess | undefined
  private isClosed = false

  constructor(
    private readonly settings: NodeSettings,
    private readonly log: Logger,
  ) {}

  readonly call: Peer<HostMethods>['call'] = async (name, request, back, signal) => {
    if (!this.current?.takesWork) this.current = this.start(this.settings)
    return this.current.call(name, request, back, signal)
  }

  /** A host knows only the packages that were there when it started. */
  renew(): void {
    this.current?.retire()
  }

  /** How long a node may take over a call that someone is waiting on. */
  get timeoutMs(): number {
    return this.settings.sandbox.timeoutMs
  }

  /** A host for one task, which may not go silent for longer than `timeoutMs`. The caller closes it. */
  apart(timeoutMs: number): HostProcess {
    const {sandbox} = this.settings
    return this.start({...this.settings, sandbox: {...sandbox, timeoutMs: Math.min(timeoutMs, sandbox.timeoutMs)}})
  }

  async close(): Promise<void> {
    this.isClosed = true
    await Promise.all([...this.started].map((host) => host.close()))
  }

  private start(settings: NodeSettings): HostProcess {
    if (this.isClosed) throw new Error('This process is shutting down')
    const host = new HostProcess(settings, this.log)
    this.started.add(host)
    void host.ended.then(() => this.started.delete(host))
    return host
  }
}
