import type {ChildProcess} from 'node:child_process'
import cluster from 'node:cluster'
import type {Duplex, Readable} from 'node:stream'
import {deferred, within} from '../support/async.js'
import {CHANNEL_FD, PULSE_FD} from '../transport/ipc/frame-channel.js'
import {tell} from '../transport/ipc/supervision.js'
import type {ChildPlan} from './plan.js'
import type {RoutedPeer, Router} from './router.js'

/** A child's own children may keep its stderr open after it has died. */
const LAST_WORDS_MS = 100
const HEAP_EXHAUSTED = /^FATAL ERROR: .*(heap|process) out of memory/m

export interface Ending {
  readonly code: number | null
  /** Completes "The worker …". */
  readonly cause: string
}

/** One forked process, from its start to its end. */
export class Child {
  readonly peer: RoutedPeer
  /** Resolves the moment that the pid is no longer this child's. */
  readonly exited: Promise<unknown>
  /** Resolves after `exited`, once the hosts have had its last message and been told of its exit. */
  readonly ended: Promise<Ending>
  readyAt?: number
  private readonly process: ChildProcess
  private readonly boot = deferred<boolean>()
  private heapExhausted = false
  private pulsedAt = Number.NEGATIVE_INFINITY
  private killedBecause?: string

  constructor(
    entry: string,
    private readonly plan: ChildPlan,
    router: Router,
  ) {
    this.process = fork(entry, plan)
    const socket = this.process.stdio[CHANNEL_FD] as Duplex
    const stderr = this.process.stderr as Readable
    this.peer = router.attach(this.process.pid ?? 0, socket)
    this.relay(stderr)
    const pulse = this.process.stdio.at(PULSE_FD) as Readable
    pulse.on('error', () => {})
    pulse.on('data', () => {
      this.pulsedAt = performance.now()
    })
    const [lastMessage, lastWords] = [closed(socket), closed(stderr)]
    const exited = new Promise<Ending>((resolve) => {
      this.process.once('exit', (code) => resolve({code, cause: ''}))
      this.process.once('error', ({message}) => resolve({code: null, cause: `could not be started (${message})`}))
    })
    this.exited = exited
    this.ended = exited.then(async ({code, cause}) => {
      await Promise.all([lastMessage, within(LAST_WORDS_MS, lastWords)])
      const ending = {code, cause: cause || this.causeOfExit()}
      router.detach(this.peer, ending.cause)
      this.boot.resolve(false)
      return ending
    })
  }

  /** True when it is ready, false if it ends first. */
  get booted(): Promise<boolean> {
    return this.boot.promise
  }

  get isAlive(): boolean {
    return this.process.pid !== undefined && this.process.exitCode === null && this.process.signalCode === null
  }

  /** For how long it has given no sign of life. */
  get silentMs(): number {
    return Math.min(this.peer.silentMs, performance.now() - this.pulsedAt)
  }

  markReady(): void {
    this.readyAt = performance.now()
    this.boot.resolve(true)
  }

  /** `because` replaces the signal as the cause of its end. */
  kill(signal: NodeJS.Signals, because?: string): void {
    this.killedBecause ??= because
    if (this.isAlive) this.process.kill(signal)
  }

  /** Tells it to drain, and kills it if it is still there after `deadlineMs`. */
  async retire(deadlineMs: number): Promise<Ending> {
    tell(this.peer, 'drain')
    const backstop = setTimeout(() => this.kill('SIGKILL', 'was killed because it did not drain in time'), deadlineMs)
    const ending = await this.ended
    clearTimeout(backstop)
    return ending
  }

  /** Passes on whole lines, so that children's lines never mix, and looks for V8's last words among them. */
  private relay(stderr: Readable): void {
    let incomplete = ''
    stderr.setEncoding('utf8').on('data', (chunk: string) => {
      const end = chunk.lastIndexOf('\n') + 1
      if (end > 0) {
        const lines = incomplete + chunk.slice(0, end)
        incomplete = ''
        this.heapExhausted ||= lines.includes('FATAL ERROR') && HEAP_EXHAUSTED.test(lines)
        process.stderr.write(lines)
      }
      incomplete += chunk.slice(end)
    })
    stderr.on('end', () => incomplete && process.stderr.write(`${incomplete}\n`))
  }

  private causeOfExit(): string {
    const {exitCode, signalCode} = this.process
    const {heapMb} = this.plan
    if (exitCode !== null) return exitCode === 0 ? 'exited' : `crashed with exit code ${exitCode}`
    if (signalCode === 'SIGKILL')
      return this.killedBecause ?? 'was killed by SIGKILL (by an operator, or by the kernel for lack of memory)'
    if (signalCode === 'SIGABRT' && this.heapExhausted)
      return `ran out of heap memory${heapMb ? ` (limit ${heapMb} MB)` : ''}`
    return `was ended by ${signalCode}`
  }
}

function fork(entry: string, {variables, heapMb, argument}: ChildPlan): ChildProcess {
  // Children accept connections themselves. Under round-robin, one handed to a blocked child that then dies hangs for ever.
  cluster.schedulingPolicy = cluster.SCHED_NONE
  // These settings hold for every later fork, so each fork gives them all.
  cluster.setupPrimary({
    exec: entry,
    args: [JSON.stringify(argument)],
    execArgv: heapMb ? [`--max-old-space-size=${heapMb}`] : [],
    stdio: ['ignore', 'inherit', 'pipe', 'ipc', 'pipe', 'pipe'],
  })
  // The worker repeats its process's errors, which `Child` handles there.
  return cluster.fork(variables).on('error', () => {}).process
}

function closed(stream: Readable): Promise<unknown> {
  return new Promise((resolve) => stream.once('close', resolve))
}
