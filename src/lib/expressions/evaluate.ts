import type {MaybePromise} from '../support/async.js'
import {isJsonObject, type JsonObject} from '../support/json.js'
import {restoreTexts} from '../support/shared-texts.js'
import type {Frame} from './closures/roots.js'
import {INEXACT} from './closures/values.js'
import {ExpressionError} from './errors.js'
import {mergeNeeds} from './needs.js'
import type {Sandbox} from './sandbox.js'
import type {Scope} from './scope.js'
import {abridged, type Failure, takeSnapshot} from './snapshot.js'
import type {Template} from './template.js'

export interface EvaluateOptions {
  readonly sandbox: Sandbox
  /** The first item, and how many. */
  readonly from: number
  readonly count: number
  /** Further roots by their names, such as `$response`. `$fromAI` holds the values that `$fromAI()` gives. */
  readonly extras?: JsonObject
  readonly stop?: {readonly signal: AbortSignal}
}

export interface Evaluated {
  /** `itemIndex` is the item's index in the node's input. Throws that expression's `ExpressionError`. */
  get(templateIndex: number, itemIndex: number): unknown
}

/** A template's values from a sandbox, by item. `special` holds, by the same index, those that JSON cannot carry. */
export interface Column {
  readonly values: unknown[]
  readonly special: Record<number, Special>
}

export type Special =
  | {readonly type: 'undefined'}
  | {readonly type: 'number'; readonly text: string}
  | {readonly type: 'dateTime'; readonly millis: number; readonly zone: string; readonly locale: string}
  | ({readonly type: 'error'} & Failure)

class Values implements Evaluated {
  constructor(
    readonly columns: (unknown[] | undefined)[],
    private readonly from: number,
  ) {}

  get(templateIndex: number, itemIndex: number): unknown {
    const value = this.columns[templateIndex]?.[itemIndex - this.from]
    if (value instanceof ExpressionError) throw value
    return value
  }
}

/** Evaluates templates for a range of items: in this process where that is exact, the rest in one sandbox request. */
export function evaluateTemplates(
  templates: readonly Template[],
  scope: Scope,
  options: EvaluateOptions,
): MaybePromise<Evaluated> {
  const columns = templates.map((template) => evaluateHere(template, scope, options))
  const values = new Values(columns, options.from)
  return columns.includes(undefined) ? completeInSandbox(values, templates, scope, options) : values
}

function evaluateHere(template: Template, scope: Scope, {from, count, extras}: EvaluateOptions): unknown[] | undefined {
  const {closure, error} = template
  if (error) return new Array(count).fill(error)
  if (!closure) return undefined
  const column: unknown[] = []
  const frame: Frame = {scope, extras, index: from}
  for (; frame.index < from + count; frame.index++) {
    try {
      column.push(closure(frame))
    } catch (thrown) {
      if (thrown instanceof ExpressionError) column.push(thrown)
      else if (thrown === INEXACT || thrown instanceof RangeError) return undefined
      else throw thrown
    }
  }
  return column
}

async function completeInSandbox(
  values: Values,
  templates: readonly Template[],
  scope: Scope,
  options: EvaluateOptions,
): Promise<Evaluated> {
  const open = templates.flatMap(({sandboxed}, index) =>
    sandboxed && !values.columns[index] ? [{...sandboxed, index}] : [],
  )
  const snapshot = takeSnapshot(scope, mergeNeeds(open.map(({needs}) => needs)), options)
  const reply = await options.sandbox.run({
    kind: 'templates',
    programs: open.map(({program}) => program),
    input: JSON.stringify(abridged(snapshot)),
    stop: options.stop,
  })
  const {columns, texts, customData} = reply as unknown as {columns: Column[]; texts: string[]; customData?: unknown}
  for (const [at, {index}] of open.entries()) {
    const {values: given, special} = columns[at] as Column
    const column = restoreTexts(given, texts)
    for (const [place, value] of Object.entries(special)) {
      column[Number(place)] = value.type === 'dateTime' ? await toDateTime(value) : fromSpecial(value)
    }
    values.columns[index] = column
  }
  keepCustomData(scope, customData)
  return values
}

/** Takes over what workflow JavaScript has set in `$execution.customData`. */
export function keepCustomData(scope: Scope, customData: unknown): void {
  if (!isJsonObject(customData)) return
  for (const [key, value] of Object.entries(customData)) scope.customData[key] = String(value)
}

function fromSpecial(special: Special): unknown {
  if (special.type === 'error') return new ExpressionError(special.message, special.description)
  return special.type === 'number' ? Number(special.text) : undefined
}

let luxon: Promise<typeof import('luxon')> | undefined

async function toDateTime({millis, zone, locale}: Special & {type: 'dateTime'}): Promise<unknown> {
  luxon ??= import('luxon')
  return (await luxon).DateTime.fromMillis(millis, {zone, locale})
}
