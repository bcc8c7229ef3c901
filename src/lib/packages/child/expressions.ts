import {createContext, Script} from 'node:vm'
import {DateTime} from 'luxon'
import {ExpressionError} from '../../expressions/errors.js'
import type {Column} from '../../expressions/evaluate.js'
import {abridged, type Snapshot} from '../../expressions/snapshot.js'
import {compileTemplate, isExpression} from '../../expressions/template.js'
import {compileScript, createRealm, type Realm} from '../../sandbox/child/realm.js'
import {restoreTexts} from '../../support/shared-texts.js'
import type {Loose} from './classes.js'

/** An expression holds up every execution that uses this host, so it gets far less time than in a sandbox. */
const MAX_MS = 5000
const MAX_PROGRAMS = 5000
const RUN = new Script('run()')

interface Program {
  readonly id: number
  readonly names: readonly string[]
}

/** The frozen realm of this host, in which expressions run that a node needs at once. */
class Evaluator {
  private readonly realm: Realm = createRealm({}, [])
  private readonly programs = new Map<string, Program>()
  private readonly timed = createContext({run: undefined})

  constructor() {
    this.realm.entry.freeze()
  }

  program(text: string): Program {
    const known = this.programs.get(text)
    if (known) return known
    const {error, sandboxed} = compileTemplate(text)
    if (!sandboxed) throw error
    if (this.programs.size >= MAX_PROGRAMS) {
      this.programs.clear()
      this.realm.entry.forget()
    }
    const {frozen, names, mutates} = sandboxed.program
    const id = this.programs.size
    this.realm.entry.define(id, this.realm.evaluate(compileScript(`${frozen}`)), JSON.stringify({names, mutates}))
    this.programs.set(text, {id, names})
    return {id, names}
  }

  /** A time limit costs a thread for each run. A package's own rules need none, as its code has none either. */
  run({id}: Program, snapshot: Snapshot, {isTimed = true} = {}): Column {
    const input = JSON.stringify(abridged(snapshot))
    this.timed.run = () => this.realm.entry.runFrozen('templates', `${id}`, input)
    try {
      const {columns, texts} = JSON.parse(isTimed ? RUN.runInContext(this.timed, {timeout: MAX_MS}) : this.timed.run())
      const {values, special} = columns[0] as Column
      return {values: restoreTexts(values, texts), special}
    } catch (error) {
      const isOverdue = (error as {code?: string} | undefined)?.code === 'ERR_SCRIPT_EXECUTION_TIMEOUT'
      throw new ExpressionError(
        isOverdue ? `The expression took over ${MAX_MS / 1000} seconds` : 'The expression failed',
      )
    }
  }
}

let evaluator: Evaluator | undefined

/** Evaluates expressions for one call of a node. */
export class Expressions {
  private readonly columns = new Map<string, Column>()
  private readonly asked = new Set<string>()

  constructor(private readonly snapshot: Snapshot) {}

  /** An author's expression, which sees the execution. One that is asked for twice is evaluated for all items at once. */
  ofAuthor(text: string, itemIndex: number): unknown {
    evaluator ??= new Evaluator()
    const {snapshot} = this
    const program = evaluator.program(text)
    if (this.asked.has(text) && itemIndex < snapshot.count) {
      const column = this.columns.get(text) ?? evaluator.run(program, snapshot)
      this.columns.set(text, column)
      return valueAt(column, itemIndex)
    }
    this.asked.add(text)
    return valueAt(evaluator.run(program, {...snapshot, from: itemIndex, count: 1}), 0)
  }

  /** A package's rule, with every expression in it evaluated. It sees `roots`, and of the execution only one item. */
  ofRule<T = unknown>(rule: unknown, roots: Loose, itemIndex = 0): T {
    if (Array.isArray(rule)) return rule.map((each) => this.ofRule(each, roots, itemIndex)) as T
    if (typeof rule === 'object' && rule !== null) {
      const entries = Object.entries(rule).map((entry) => this.ofRule<[string, unknown]>(entry, roots, itemIndex))
      return Object.fromEntries(entries) as T
    }
    if (!isExpression(rule)) return rule as T
    evaluator ??= new Evaluator()
    const program = evaluator.program(rule)
    const {timezone, input, facts} = this.snapshot
    const named = program.names.map((name) => [name, Object.hasOwn(roots, name) ? roots[name] : facts[name]])
    const item = program.names.includes('$json') ? input.slice(itemIndex, itemIndex + 1) : []
    const window = {from: itemIndex, offset: itemIndex, count: 1, input: item}
    const seen = {timezone, nodes: {}, facts: Object.fromEntries(named), ...window}
    return valueAt(evaluator.run(program, seen, {isTimed: false}), 0) as T
  }
}

function valueAt({values, special}: Column, index: number): unknown {
  const value = special[index]
  if (!value) return values[index]
  if (value.type === 'error') throw new ExpressionError(value.message, value.description)
  if (value.type === 'dateTime') return DateTime.fromMillis(value.millis, {zone: value.zone, locale: value.locale})
  return value.type === 'number' ? Number(value.text) : undefined
}
