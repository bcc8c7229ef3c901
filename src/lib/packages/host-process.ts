import {type ChildProcess, fork} from 'node:child_process'
import {createRequire} from 'node:module'
import {createInterface} from 'node:readline'
import type {NodeSettings} from '../config/nodes.js'
import {NodeOperationError} from '../engine/errors.js'
import type {Logger} from '../support/log.js'
import {CallChannel, type Parcel, type Peer} from './call-channel.js'
import type {HostMethods} from './protocol.js'

const PING_MS = 250
/** Loading a large node, or unpacking a large file, holds a host up for some seconds. */
const STUCK_MS = 10_000
/** No package needs baton's own secrets, and one that logs its environment should not give them away. */
const WITHHELD = /^(N8N_ENCRYPTION_KEY|BATON_API_KEY|N8N_OTEL_|DB_|QUEUE_BULL_|NODE_UNIQUE_ID)/

/** One package host. Its death, from whatever cause, fails the calls that it had and nothing else. */
export class HostProcess {
  private readonly child: ChildProcess
  private readonly channel: CallChannel<HostMethods>
  readonly ended: Promise<void>
  private openCalls = 0
  /** Counted in pings rather than by the clock, so that a pause of this process is not held against the host. */
  private missedPings = 0
  private pinging: NodeJS.Timeout | undefined
  private isRetired = false
  private lastWords = ''

  constructor(
    private readonly settings: NodeSettings,
    log: Logger,
  ) {
    this.child = fork(createRequire(import.meta.url).resolve('#dist/bundle/lib/packages/child/main.js'), {
      serialization: 'advanced',
      // Supabase's client needs a WebSocket, which Node 20 has only with this flag.
      execArgv: ['--no-warnings', ...('WebSocket' in globalThis ? [] : ['--experimental-websocket'])],
      env: Object.fromEntries(Object.entries(settings.hostEnvironment).filter(([name]) => !WITHHELD.test(name))),
      stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
    })
    // A message that cannot be delivered means that the host has ended, which is dealt with below.
    this.channel = new CallChannel((messages) => this.child.send(messages, () => {}), {})
    this.child.on('message', (messages) => {
      this.missedPings = 0
      this.channel.receive(messages as Parcel[])
    })
    for (const input of [this.child.stdout, this.child.stderr]) {
      if (!input) continue
      createInterface({input}).on('line', (line) => {
        if (/^(FATAL ERROR|Uncaught):/.test(line)) this.lastWords = ` (${line})`
        log.debug(`Package host: ${line}`)
      })
    }
    this.ended = new Promise<string>((resolve) => {
      this.child.on('error', ({message}) => resolve(`failed: ${message}`))
      // Its last words may still be on their way.
      this.child.once('exit', (code, signal) => setTimeout(resolve, 20, `ended with ${signal ?? `exit code ${code}`}`))
    }).then((how) => {
      clearInterval(this.pinging)
      if (!this.isRetired) log.warn(`The package host ${how}${this.lastWords}`, {pid: this.child.pid})
      this.end(`${how}${this.lastWords}`)
    })
    // Until it has started, it runs no package's code.
    const startPinging = (): void => {
      this.pinging = setInterval(() => this.ping(), PING_MS).unref()
    }
    this.channel.peer.call('configure', {...settings, env: undefined, hostEnvironment: {}}).then(startPinging, () => {})
  }

  get takesWork(): boolean {
    return !this.isRetired
  }

  readonly call: Peer<HostMethods>['call'] = async (name, request, back, signal) => {
    this.openCalls++
    try {
      return await this.channel.peer.call(name, request, back, signal)
    } finally {
      if (--this.openCalls === 0 && this.isRetired) this.end('was replaced')
    }
  }

  /** It ends once its calls have. */
  retire(): void {
    this.isRetired = true
    if (this.openCalls === 0) this.end('was replaced')
  }

  /** Safe to call twice. */
  close(): Promise<void> {
    this.end('was shut down')
    return this.ended
  }

  /** A host that is stuck gets no new work, so that it holds up only those who were using it. */
  private ping(): void {
    const limitMs = this.settings.sandbox.timeoutMs
    const silentMs = PING_MS * this.missedPings++
    if (silentMs === 0) this.channel.peer.call('ping', undefined).catch(() => {})
    if (silentMs >= STUCK_MS) this.isRetired = true
    if (silentMs >= limitMs || (this.isRetired && this.openCalls === 0)) {
      this.end(`did not answer for ${silentMs / 1000} seconds, and was ended`)
    }
  }

  private end(how: string): void {
    this.isRetired = true
    this.channel.close(new NodeOperationError(`The package host ${how}`))
    this.child.kill('SIGKILL')
  }
}
