import type {ChildProcessWithoutNullStreams} from 'node:child_process'
import type {Socket} from 'node:net'
import type {SandboxSettings} from '../../config/nodes.js'
import {type Deferred, deferred} from '../../support/async.js'
import {readLines, splitFrame} from '../../support/lines.js'
import {outOfMemoryMessage, overdueMessage} from '../failures.js'
import {launch} from '../launch.js'
import type {Language} from '../protocol.js'
import {SandboxError} from '../sandbox-process.js'

/** The parent's end of a process that runs one job at a time, so that ending it harms no other. */
export class Interpreter {
  readonly exited: Promise<void>
  /** Resolves when it has started, or failed to. */
  readonly started: Promise<unknown>
  isSpent = false
  private readonly child: ChildProcessWithoutNullStreams
  private readonly ready = deferred()
  private job: Deferred<string> | undefined
  private death: Error | undefined
  private stderr = ''

  constructor(language: Language, settings: SandboxSettings) {
    this.child = launch(settings, language)
    const {stdin, stdout, stderr} = this.child
    const noteError = (error: unknown): void => {
      this.stderr = `${this.stderr}${error}`.slice(-8192)
    }
    stderr.on('data', noteError)
    for (const emitter of [this.child, stdin]) emitter.on('error', noteError)
    stdout.on('error', (error) => this.end(error))
    readLines(stdout, (lines) => {
      for (const line of lines) splitFrame(line, this.receive)
    })
    this.exited = new Promise((resolve) => this.child.once('close', () => resolve(this.end(this.causeOfDeath()))))
    this.started = Promise.race([this.ready.promise, this.exited])
  }

  /** Gives the answer as JSON text. The job is ended at the time limit, or when `signal` aborts. */
  async run(job: string, timeoutMs: number, signal: AbortSignal): Promise<string> {
    if (this.death) throw this.death
    const timer = setTimeout(() => this.end(new SandboxError(overdueMessage(timeoutMs))), timeoutMs)
    const stop = (): void => this.end(new SandboxError('The execution was stopped'))
    signal.addEventListener('abort', stop)
    this.job = deferred<string>()
    this.child.stdin.write(`${job}\n`)
    try {
      return await this.job.promise
    } finally {
      clearTimeout(timer)
      signal.removeEventListener('abort', stop)
    }
  }

  end(reason: Error = new SandboxError('The sandbox has been closed')): void {
    this.isSpent = true
    this.death ??= reason
    this.job?.reject(reason)
    for (const handle of this.handles()) handle.ref()
    this.child.kill('SIGKILL')
  }

  private readonly receive = (type: string, _tag: string, payload: string): void => {
    if (type === 'spent') this.isSpent = true
    else if (type === 'done') this.job?.resolve(payload)
    else if (type === 'failed') this.job?.reject(new SandboxError(JSON.parse(payload)))
    else if (type === 'ready' && !this.death) {
      // An idle interpreter keeps no process alive. While it has a job, that job's timer does.
      for (const handle of this.handles()) handle.unref()
      this.ready.resolve()
    }
  }

  private handles(): Socket[] {
    const {child} = this
    return [child, child.stdin, child.stdout, child.stderr] as unknown as Socket[]
  }

  private causeOfDeath(): Error {
    const outOfMemory = outOfMemoryMessage(this.stderr)
    if (outOfMemory) return new SandboxError(outOfMemory)
    const how = this.child.signalCode ?? this.child.exitCode
    return new SandboxError(`The sandbox ended unexpectedly (${how}). ${this.stderr.slice(-400)}`.trim())
  }
}
