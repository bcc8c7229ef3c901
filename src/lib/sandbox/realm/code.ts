import {ExpressionError} from '../../expressions/errors.js'
import {library, parseJson, stringify} from '../../expressions/realm/bridge.js'
import {copyJson, openSnapshot, Roots, same} from '../../expressions/realm/roots.js'
import type {Loaded} from '../../expressions/realm/templates.js'
import {SharedTexts, sharesText} from '../../support/shared-texts.js'
import type {Item} from '../../workflow/items.js'
import type {CodeFailure, CodeInput} from '../code-protocol.js'
import {
  bufferClass,
  callWithBuffers,
  createConsole,
  createHelpers,
  requireBuiltin,
  staticDataReader,
  webGlobals,
} from './code-globals.js'
import {createTimers} from './host-calls.js'
import {createOverlay} from './overlay.js'

const templates = library<typeof import('../../expressions/realm/templates.js')>('./templates.js')

/** One request: the code is called once, or once for each item. */
export class CodeRun {
  readonly results: string[] = []
  readonly logs: string[] = []
  readonly input: CodeInput
  readonly roots: Roots
  /** Rejects the call in progress. */
  interrupt: (error: unknown) => void = same
  /** Set before the first result, if the results are likely to repeat a long text. */
  private shared: SharedTexts | undefined
  private timers: Record<string, unknown> | undefined

  constructor(
    private readonly program: Loaded,
    input: string,
  ) {
    this.input = parseJson(input)
    if (this.input.snapshot.texts) this.shared = new SharedTexts()
    const {names} = program
    const hasBothViews = names.includes(this.input.perItem ? 'item' : 'items') && names.some((name) => name[0] === '$')
    this.roots = new Roots(openSnapshot(this.input.snapshot), hasBothViews ? createOverlay() : same)
  }

  get indexes(): Iterable<number> {
    return this.input.perItem ? this.input.snapshot.input.keys() : [0]
  }

  values(index: number): unknown[] {
    return this.program.names.map((name) => {
      const global = GLOBALS.get(name)
      if (global) return global(this, index)
      if (!/^(set|clear)(Timeout|Interval|Immediate)$/.test(name)) return this.roots.get(name, index)
      this.timers ??= createTimers((error) => this.interrupt(error))
      return this.timers[name]
    })
  }

  succeed(value: unknown, index: number): void {
    const binary = this.input.dialect === 'functionItem' ? this.roots.item(index)?.binary : undefined
    try {
      if (!this.input.perItem && sharesText(value)) this.shared ??= new SharedTexts()
      this.results.push(serialize({value, binary}, this.shared))
    } catch (error) {
      this.results.push(stringify({invalid: `The code returned a value that is not JSON: ${describe(error).message}`}))
    }
  }

  /** Says whether the run goes on to the next item. */
  fail(error: unknown): boolean {
    this.results.push(serialize({failure: describe(error)}, this.shared))
    return this.input.continueOnFail
  }

  answer(): string {
    const {staticData, snapshot} = this.input
    const rest = serialize({texts: this.shared?.texts, logs: this.logs, staticData, customData: snapshot.customData})
    return `{"results":[${this.results.join()}],${rest.slice(1)}`
  }
}

type Global = (run: CodeRun, index: number) => unknown

const itemAt = (run: CodeRun, index: number): Item => run.roots.item(index) as Item
const staticData: Global = ({input}) => staticDataReader(input.staticData ?? {}, input.nodeName)
const web = (name: keyof ReturnType<typeof webGlobals>): [string, Global] => [name, () => webGlobals()[name]]

/** What Code has beside the roots of expressions. `compileCode` decides which of them each dialect sees. */
const GLOBALS: ReadonlyMap<string, Global> = new Map([
  ...(['atob', 'btoa', 'TextDecoder', 'TextEncoder', 'URL', 'URLSearchParams'] as const).map(web),
  ...Object.entries({
    items: ({input}) => input.snapshot.input,
    item: (run, index) => (run.input.dialect === 'functionItem' ? itemAt(run, index).json : itemAt(run, index)),
    console: ({logs}) => createConsole(logs),
    Buffer: bufferClass,
    require: () => (name: string) => requireBuiltin(name),
    module: () => ({exports: {}}),
    global: () => globalThis,
    helpers: createHelpers,
    $evaluateExpression: ({roots}, index) => templates().evaluator(roots, index),
    $getWorkflowStaticData: staticData,
    getWorkflowStaticData: staticData,
    getNodeParameter:
      ({input}) =>
      (name: string) =>
        copyJson(Object(input.snapshot.facts.$parameter)[name]),
    getBinaryData: (run, index) => () => itemAt(run, index).binary,
    setBinaryData: (run, index) => (binary: Item['binary']) => Object.assign(itemAt(run, index), {binary}),
    getBinaryDataAsync:
      (run, index) =>
      (item = itemAt(run, index)) =>
        callWithBuffers('readAllBinaryData', [item.binary]),
    setBinaryDataAsync:
      (run, index) =>
      async (...args: unknown[]) => {
        const [item, binary] = args.length === 1 ? [itemAt(run, index), args[0]] : args
        Object.assign(item as Item, {binary: await callWithBuffers('writeAllBinaryData', [binary])})
      },
  } satisfies Record<string, Global>),
])

function serialize(value: object, shared?: SharedTexts): string {
  try {
    return stringify(value, shared?.refer)
  } catch {
    return stringify(value, (key, inner) =>
      typeof inner === 'bigint' ? String(inner) : (shared?.refer(key, inner) ?? inner),
    )
  }
}

function describe(error: unknown): CodeFailure {
  if (error instanceof ExpressionError) return {message: error.message, description: error.description}
  const {message, stack, description} = Object(error)
  if (typeof message !== 'string') return {message: serialize([error]).slice(1, -1)}
  const line = /workflow-code:(\d+)/.exec(String(stack))?.[1]
  return {
    message,
    description: typeof description === 'string' ? description : undefined,
    line: line ? Number(line) : undefined,
  }
}

/** In strict mode, these are what a write to something frozen or undeclared throws. */
const mayBeOurDoing = (error: unknown): boolean => error instanceof TypeError || error instanceof ReferenceError

/**
 * Runs code that has no effects beyond its answer. Gives nothing if the code met an error, caught or not, that a realm
 * of its own might not have raised.
 */
export function runCodeFrozen(program: Loaded, input: string): string | undefined {
  const run = new CodeRun(program, input)
  let isInDoubt = false
  const onCaught = (error: unknown): void => {
    isInDoubt ||= mayBeOurDoing(error)
  }
  for (const index of run.indexes) {
    try {
      run.succeed((program.run(onCaught, ...run.values(index)) as () => unknown)(), index)
    } catch (error) {
      onCaught(error)
      if (!run.fail(error)) break
    }
    if (isInDoubt) break
  }
  return isInDoubt ? undefined : run.answer()
}

/** Runs code in a realm of its own, where what it sees is on the global object, and that is its `this`. */
export async function runCodeAlone(program: Loaded, input: string): Promise<string> {
  const run = new CodeRun(program, input)
  for (const index of run.indexes) {
    try {
      const values = run.values(index)
      Object.assign(globalThis, Object.fromEntries(program.names.map((name, at) => [name, values[at]])))
      const value = await new Promise((resolve, reject) => {
        run.interrupt = reject
        ;(program.run.call(globalThis) as Promise<unknown>).then(resolve, reject)
      })
      run.succeed(value, index)
    } catch (error) {
      if (!run.fail(error)) break
    }
  }
  try {
    return run.answer()
  } catch (error) {
    return stringify({results: [{invalid: `Static data must be JSON: ${describe(error).message}`}], logs: []})
  }
}
