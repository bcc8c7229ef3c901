import type {SandboxSettings} from '../../config/nodes.js'
import type {ExecutionHost} from '../../engine/host.js'
import type {Resource} from '../../support/resources.js'
import type {Language} from '../protocol.js'
import {SandboxError} from '../sandbox-process.js'
import {Interpreter} from './interpreter.js'

/** One process does all the work. The others start only while jobs wait behind a long one. */
const MAX_PROCESSES = 4
const PATIENCE_MS = 1000
const SPARE_IDLE_MS = 10_000

const resourceFor = (language: Language): Resource<Pool> => ({
  open: () => new Pool(language),
  close: (pool) => pool.close(),
})
const POOLS = {python: resourceFor('python'), sql: resourceFor('sql')}

/** Runs a job of Python or SQL in a process that starts on first use, with the limits of Code. Both ways it is JSON. */
export async function interpret<Answer>(
  language: Language,
  job: unknown,
  {resources, settings, signal}: Pick<ExecutionHost, 'resources' | 'settings' | 'signal'>,
): Promise<Answer> {
  return JSON.parse(await resources.use(POOLS[language]).run(JSON.stringify(job), settings.sandbox, signal))
}

class Pool {
  private readonly all = new Set<Interpreter>()
  private readonly idle = new Map<Interpreter, NodeJS.Timeout>()
  private readonly waiting = new Set<(free: Interpreter | Error) => void>()
  private isStarting = false
  private impatience: NodeJS.Timeout | undefined

  constructor(private readonly language: Language) {}

  async run(job: string, settings: SandboxSettings, signal: AbortSignal): Promise<string> {
    const interpreter = await this.take(settings, signal)
    try {
      return await interpreter.run(job, settings.timeoutMs, signal)
    } finally {
      if (interpreter.isSpent) this.remove(interpreter)
      else this.offer(interpreter)
      this.grow(settings)
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.impatience)
    for (const give of this.waiting) give(new SandboxError('The sandbox has been closed'))
    const all = [...this.all]
    for (const interpreter of all) this.remove(interpreter)
    await Promise.all(all.map(({exited}) => exited))
  }

  private take(settings: SandboxSettings, signal: AbortSignal): Promise<Interpreter> {
    signal.throwIfAborted()
    for (const [interpreter, timer] of this.idle) {
      clearTimeout(timer)
      this.idle.delete(interpreter)
      if (!interpreter.isSpent) return Promise.resolve(interpreter)
      this.remove(interpreter)
    }
    return new Promise((resolve, reject) => {
      const give = (free: Interpreter | Error): void => {
        this.waiting.delete(give)
        signal.removeEventListener('abort', leave)
        if (free instanceof Error) reject(free)
        else resolve(free)
      }
      const leave = (): void => give(new SandboxError('The execution was stopped'))
      signal.addEventListener('abort', leave)
      this.waiting.add(give)
      this.grow(settings)
    })
  }

  /** Starts a process at once if there is none, and otherwise if no job has been taken on for a while. */
  private grow(settings: SandboxSettings): void {
    if (this.waiting.size === 0 || this.isStarting || this.all.size >= MAX_PROCESSES) return
    if (this.all.size === 0) this.start(settings)
    else this.impatience ??= setTimeout(() => this.start(settings), PATIENCE_MS)
  }

  private start(settings: SandboxSettings): void {
    this.bePatient()
    if (this.waiting.size === 0) return
    const interpreter = new Interpreter(this.language, settings)
    this.all.add(interpreter)
    this.isStarting = true
    void interpreter.started.then(() => {
      this.isStarting = false
      // One that could not start tells the first job why.
      this.offer(interpreter)
      this.grow(settings)
    })
  }

  private offer(interpreter: Interpreter): void {
    this.bePatient()
    const [give] = this.waiting
    if (give) return void give(interpreter)
    const endIfSpare = (): void => void (this.all.size > 1 && this.remove(interpreter))
    this.idle.set(interpreter, setTimeout(endIfSpare, SPARE_IDLE_MS).unref())
  }

  private bePatient(): void {
    clearTimeout(this.impatience)
    this.impatience = undefined
  }

  private remove(interpreter: Interpreter): void {
    clearTimeout(this.idle.get(interpreter))
    this.idle.delete(interpreter)
    this.all.delete(interpreter)
    interpreter.end()
  }
}
