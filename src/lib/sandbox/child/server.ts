import {types} from 'node:util'
import type {Script} from 'node:vm'
import type {Program, SandboxRequest} from '../../expressions/sandbox.js'
import {type Command, type Report, reportLine} from '../protocol.js'
import {FreshRun} from './fresh-run.js'
import {runInterruptibly} from './interruptible.js'
import {compileScript, createRealm, type Realm} from './realm.js'
import type {Turns} from './turns.js'

interface Known {
  readonly program: Program
  isInFrozenRealm: boolean
  /** Set for good once the program has been seen to need a realm of its own. */
  needsFreshRealm: boolean
  freshScript?: Script
}

/** Carries out the parent's commands. Replies to the commands of one read share one write. */
export class Server {
  private readonly frozen: Realm
  private readonly programs = new Map<number, Known>()
  private readonly runs = new Map<number, FreshRun>()
  private outgoing = ''
  private isDiscarding = false

  constructor(
    private readonly turns: Turns,
    private readonly allowedBuiltins: readonly string[],
    private readonly write: (text: string) => void,
    holdsClock = false,
  ) {
    this.frozen = createRealm({}, [])
    this.frozen.entry.freeze(holdsClock)
    write(reportLine('ready', 0))
  }

  receive(lines: readonly string[]): void {
    for (const line of lines) {
      const tab = line.indexOf('\t')
      this.obey(JSON.parse(line.slice(0, tab)), line.slice(tab + 1))
    }
    this.flush()
  }

  private obey(command: Command, payload: string): void {
    switch (command[0]) {
      case 'define':
        this.programs.set(command[1], {
          program: command[2],
          isInFrozenRealm: false,
          needsFreshRealm: !command[2].frozen,
        })
        break
      case 'forget':
        this.programs.clear()
        this.frozen.entry.forget()
        break
      case 'run':
        if (!this.isDiscarding) this.run(command[1], command[2], command[3], command[4], payload)
        break
      case 'answer':
        this.runs.get(command[1])?.answer(command[2], payload)
        break
      case 'drop':
        this.runs.get(command[1])?.end()
        break
      case 'resume':
        this.isDiscarding = false
    }
  }

  private run(id: number, kind: SandboxRequest['kind'], programIds: number[], announce: boolean, input: string): void {
    const known = this.programs.get(programIds[0] as number) as Known
    if (!known.needsFreshRealm) {
      if (announce) this.announce(id)
      this.turn(id, () => {
        for (const programId of programIds) this.defineInFrozenRealm(programId)
        const answer = this.frozen.entry.runFrozen(kind, programIds.join(), input)
        if (answer === undefined) known.needsFreshRealm = true
        else this.report('done', id, answer)
      })
      if (!known.needsFreshRealm) return
    }
    this.announce(id)
    known.freshScript ??= compileScript(known.program.fresh as string)
    const run = new FreshRun(known.program, this.allowedBuiltins, {
      turn: (work) => {
        this.turn(id, work)
        this.flush()
      },
      report: (type, payload) => this.report(type, id, payload),
      onEnd: () => this.runs.delete(id),
    })
    this.runs.set(id, run)
    run.start(known.freshScript, input)
  }

  private defineInFrozenRealm(programId: number): void {
    const known = this.programs.get(programId) as Known
    if (known.isInFrozenRealm) return
    const {frozen, names, mutates} = known.program
    this.frozen.entry.define(
      programId,
      this.frozen.evaluate(compileScript(frozen as string)),
      JSON.stringify({names, mutates}),
    )
    known.isInFrozenRealm = true
  }

  private turn(id: number, work: () => void): void {
    const guarded = (): void => {
      try {
        work()
      } catch (error) {
        // What a realm throws is not to be touched: its getters are workflow code.
        const message = isHostError(error) ? error.message : 'The code could not be run, or its result is too large'
        this.report('failed', id, JSON.stringify(message))
        this.runs.get(id)?.end()
      }
    }
    // Listening for the signal costs a thread, and with no other run waiting here the parent can end the process.
    const hasNeighbours = this.runs.size > (this.runs.has(id) ? 1 : 0)
    let isWhole = true
    const wasReported = this.turns.take(id, () => {
      if (hasNeighbours) isWhole = runInterruptibly(guarded)
      else guarded()
    })
    if (!isWhole) {
      this.runs.get(id)?.end()
      this.report('interrupted', id)
    }
    if (!wasReported) return
    this.isDiscarding = true
    this.report('free', id)
  }

  private announce(id: number): void {
    this.report('begun', id)
    this.flush()
  }

  private report(type: Report, id: number, payload?: string): void {
    this.outgoing += reportLine(type, id, payload)
  }

  private flush(): void {
    if (this.outgoing) this.write(this.outgoing)
    this.outgoing = ''
  }
}

const isHostError = (error: unknown): error is Error => types.isNativeError(error) && error instanceof Error
