import type {ChildProcessWithoutNullStreams} from 'node:child_process'
import type {Socket} from 'node:net'
import type {SandboxSettings} from '../config/nodes.js'
import type {Program, SandboxRequest} from '../expressions/sandbox.js'
import {messageOf} from '../support/errors.js'
import type {Json} from '../support/json.js'
import {LineWriter, readLines, splitFrame} from '../support/lines.js'
import {Roster} from '../support/roster.js'
import {outOfMemoryMessage} from './failures.js'
import {launch} from './launch.js'
import {type Command, commandLine} from './protocol.js'

/** A request on its way through the pool. */
export interface Job {
  readonly request: SandboxRequest
  resolve(answer: Json): void
  reject(error: Error): void
  /** When it was last handed to a process. */
  since: number
  hasBegun: boolean
  /** How many processes died with it on board. */
  losses: number
}

export class SandboxError extends Error {
  override readonly name: string = 'SandboxError'
}

export interface ProcessEvents {
  /** These jobs have had no effect, and this process will not answer them. */
  onReturned(jobs: Job[]): void
  onFree(): void
  onExit(reason: string | undefined): void
}

/** A child forgets all programs when it holds this many, which bounds its memory as workflows come and go. */
const MAX_PROGRAMS = 2000
/** The time that a process gets to start, and to heed an interruption. */
const START_MS = 30_000
const INTERRUPT_MS = 2000
const MAX_UNSENT_CHARACTERS = 1_000_000

/** The parent's end of one sandbox process. */
export class SandboxProcess {
  readonly jobs = new Roster<number, Job>()
  readonly exited: Promise<void>
  lastUsed = performance.now()
  /** Its realms may have been left half changed, so it takes no more jobs, and ends with the last that it has. */
  isRetired = false
  private hasStarted = false
  private readonly child: ChildProcessWithoutNullStreams
  private readonly writer: LineWriter
  private readonly programIds = new Map<Program, number>()
  private lastId = 0
  private heldBy: number | undefined
  private heldSince = 0
  private backstop: NodeJS.Timeout | undefined
  private isEnding = false
  private stderr = ''

  constructor(
    private readonly settings: SandboxSettings,
    private readonly events: ProcessEvents,
  ) {
    this.child = launch(settings)
    const {stdin, stdout, stderr} = this.child
    this.writer = new LineWriter(stdin, MAX_UNSENT_CHARACTERS)
    const fail = (error: Error): void => {
      this.stderr += error.message
      this.kill()
    }
    for (const emitter of [this.child, stdout]) emitter.on('error', fail)
    // A broken pipe means that the child has died, and `close` tells of that.
    stdin.on('error', () => {})
    stderr.on('data', (chunk) => {
      this.stderr = (this.stderr + chunk).slice(-8192)
    })
    readLines(stdout, (lines) => {
      try {
        for (const line of lines) splitFrame(line, this.receive)
      } catch (error) {
        fail(new Error(`It sent a malformed reply: ${messageOf(error)}`))
      }
    })
    this.exited = new Promise((resolve) => this.child.once('close', () => resolve(this.settleAfterExit())))
    // An idle sandbox keeps no process alive. While there are jobs, the pool's clock does.
    for (const handle of [this.child, stdin, stdout, stderr]) (handle as Socket).unref()
  }

  get isAvailable(): boolean {
    return this.heldBy === undefined && !this.isEnding && !this.isRetired
  }

  /** How far a job may overrun its time limit, for time that is not its own. */
  graceMsOf(id: number): number {
    if (!this.hasStarted) return START_MS
    return this.heldBy === undefined || this.heldBy === id ? 0 : performance.now() - this.heldSince
  }

  take(job: Job): void {
    const {kind, programs, input} = job.request
    if (this.programIds.size > MAX_PROGRAMS) {
      this.programIds.clear()
      this.send(['forget'])
    }
    const programIds = programs.map((program) => this.programIds.get(program) ?? this.define(program))
    this.lastId = (this.lastId % 0x7fffffff) + 1
    this.jobs.set(this.lastId, job)
    job.since = this.lastUsed = performance.now()
    // After a death that nobody could be blamed for, each job says when it starts, so the next death has a culprit.
    this.send(['run', this.lastId, kind, programIds, job.losses > 0], input)
  }

  cancel(id: number, error: Error): void {
    const job = this.jobs.get(id)
    this.jobs.delete(id)
    job?.reject(error)
    // A built-in module can call back into the code at any time, and only the end of the process stops that.
    const usesModules =
      this.settings.allowedBuiltins.length > 0 && job?.request.programs.some(({names}) => names.includes('require'))
    if (usesModules) this.kill()
    else if (this.heldBy === id) this.interrupt()
    else this.send(['drop', id])
  }

  kill(): void {
    this.isEnding = true
    for (const handle of [this.child, this.child.stdout, this.child.stderr]) (handle as Socket).ref()
    this.child.kill('SIGKILL')
  }

  /** Ends the turn in progress. Code that is waiting here cannot move to another process, so that is spared for it. */
  private interrupt(): void {
    if (this.jobs.size === 0) return void this.kill()
    this.isRetired = true
    this.child.kill('SIGINT')
    this.backstop = setTimeout(() => this.kill(), INTERRUPT_MS).unref()
  }

  /** Ctrl-C reaches the whole process group, so it may interrupt a job that nobody has canceled. */
  private takeBack(id: number, job: Job | undefined): void {
    this.isRetired = true
    this.jobs.delete(id)
    if (job?.hasBegun) job.reject(new SandboxError('The code was interrupted by SIGINT'))
    else if (job) this.events.onReturned([job])
  }

  private define(program: Program): number {
    const id = this.programIds.size
    this.programIds.set(program, id)
    this.send(['define', id, program])
    return id
  }

  private send(command: Command, payload?: string): void {
    this.writer.write(commandLine(command, payload))
  }

  private readonly receive = (type: string, tag: string, payload: string): void => {
    const id = Number(tag)
    const job = this.jobs.get(id)
    if (type === 'ready') this.startClocks()
    else if (type === 'busy') this.hold(id)
    else if (type === 'free') this.release()
    else if (type === 'interrupted') this.takeBack(id, job)
    else if (!job) return
    else if (type === 'begun') job.hasBegun = true
    else if (type === 'call') void this.answer(id, job, JSON.parse(payload))
    else {
      if (type === 'done') job.resolve(JSON.parse(payload))
      else job.reject(new SandboxError(String(JSON.parse(payload))))
      this.jobs.delete(id)
    }
  }

  /** The time that the process took to start is not the code's. */
  private startClocks(): void {
    this.hasStarted = true
    for (const job of this.jobs.values()) job.since = performance.now()
  }

  private hold(id: number): void {
    this.heldBy = id
    this.heldSince = performance.now()
    const waiting = [...this.jobs].filter(([other, job]) => other !== id && !job.hasBegun)
    for (const [other] of waiting) this.jobs.delete(other)
    // Nobody waits for a request that has been canceled.
    if (!this.jobs.has(id)) this.interrupt()
    this.events.onReturned(waiting.map(([, job]) => job))
  }

  private release(): void {
    clearTimeout(this.backstop)
    for (const [id, job] of this.jobs) job.since += this.graceMsOf(id)
    this.heldBy = undefined
    this.send(['resume'])
    this.events.onFree()
  }

  private async answer(id: number, {request}: Job, message: {call: number; name: string; args: Json[]}): Promise<void> {
    let outcome: string
    try {
      if (!request.onCall) throw new Error(`${message.name} is not available here`)
      outcome = JSON.stringify({value: await request.onCall(message.name, message.args)})
    } catch (error) {
      // Own fields, such as an HTTP status, go along.
      outcome = JSON.stringify({error: {...plainFields(error), message: messageOf(error)}})
    }
    if (this.jobs.has(id)) this.send(['answer', id, message.call], outcome)
  }

  private settleAfterExit(): void {
    clearTimeout(this.backstop)
    const wasEnded = this.isEnding && !this.stderr
    this.isEnding = true
    const reason =
      outOfMemoryMessage(this.stderr) ??
      (wasEnded
        ? 'The sandbox was ended while this code was waiting, to stop another execution that had run away in it'
        : `The sandbox ended unexpectedly (${this.child.signalCode ?? this.child.exitCode}). ${this.stderr.slice(-400)}`.trim())
    const returned: Job[] = []
    for (const [id, job] of this.jobs) {
      if (job.hasBegun || id === this.heldBy || ++job.losses > 3) job.reject(new SandboxError(reason))
      else returned.push(job)
    }
    this.jobs.clear()
    this.events.onExit(wasEnded ? undefined : reason)
    this.events.onReturned(returned)
  }
}

function plainFields(error: unknown): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(error ?? {}).filter(([, value]) => /^(string|number|boolean)$/.test(typeof value)),
  )
}
