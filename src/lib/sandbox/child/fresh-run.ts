import type {Script} from 'node:vm'
import type {Program} from '../../expressions/sandbox.js'
import type {Report} from '../protocol.js'
import {createRealm, type Realm} from './realm.js'

export interface RunOwner {
  /** Runs workflow JavaScript under the watchdog's eye, and then sends what was reported meanwhile. */
  turn(work: () => void): void
  report(type: Report, payload: string): void
  onEnd(): void
}

/** One run of Code in a realm of its own. It lives on, between turns, while it waits for timers and calls. */
export class FreshRun {
  private readonly realm: Realm
  private readonly timers = new Map<number, NodeJS.Timeout>()
  private readonly calls = new Set<number>()
  private readonly usesModules: boolean
  private poll: NodeJS.Timeout | undefined
  private hasEnded = false

  constructor(
    private readonly program: Program,
    allowedBuiltins: readonly string[],
    private readonly owner: RunOwner,
  ) {
    this.usesModules = allowedBuiltins.length > 0 && program.names.includes('require')
    this.realm = createRealm(
      {
        finish: (answer: string) => this.end('done', answer),
        call: (call: number, name: string, args: unknown[]) => {
          this.calls.add(call)
          owner.report('call', JSON.stringify({call, name, args}))
        },
        setTimer: (call: number, ms: number) => {
          if (!this.hasEnded)
            this.timers.set(
              call,
              setTimeout(() => this.answer(call, '{}'), ms),
            )
        },
        clearTimer: (call: number) => this.forget(call),
      },
      this.usesModules ? allowedBuiltins : [],
    )
  }

  start(script: Script, input: string): void {
    // Built-in modules settle the realm's promises behind our back, and its microtasks run only when we say so.
    if (this.usesModules) this.poll = setInterval(() => this.step(() => {}), 5)
    this.step(() => this.realm.entry.runFresh(this.realm.evaluate(script), JSON.stringify(this.program.names), input))
  }

  answer(call: number, outcome: string): void {
    this.forget(call)
    this.step(() => this.realm.entry.settle(call, outcome))
  }

  end(type?: Report, payload = ''): void {
    if (this.hasEnded) return
    this.hasEnded = true
    clearInterval(this.poll)
    for (const timer of this.timers.values()) clearTimeout(timer)
    if (type) this.owner.report(type, payload)
    this.owner.onEnd()
  }

  private forget(call: number): void {
    clearTimeout(this.timers.get(call))
    this.timers.delete(call)
    this.calls.delete(call)
  }

  private step(work: () => void): void {
    this.owner.turn(() => {
      work()
      this.realm.runMicrotasks()
      if (this.usesModules || this.timers.size + this.calls.size > 0) return
      this.end('failed', JSON.stringify('The code waits for a promise that nothing can resolve'))
    })
  }
}
