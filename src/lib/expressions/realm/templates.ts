import {SharedTexts} from '../../support/shared-texts.js'
import {ExpressionError} from '../errors.js'
import type {Special} from '../evaluate.js'
import {asText, checkKey} from '../guards.js'
import type {Rewritten} from '../rewrite.js'
import type {Failure, Snapshot} from '../snapshot.js'
import {ask, realmBridge} from './bridge.js'
import {extend} from './extensions/dispatch.js'
import {isDateTime, isObject} from './extensions/shared.js'
import {FUNCTIONS} from './functions.js'
import {lazyCopy} from './lazy-copy.js'
import {copyJson, openSnapshot, Roots, same} from './roots.js'

/** A program once it is in a realm. */
export interface Loaded {
  readonly run: (...args: unknown[]) => unknown
  readonly names: readonly string[]
  readonly mutates?: boolean
}

/** What a rewritten template calls as `__`. */
export const HELPERS = {
  /** As in n8n, an error of JavaScript's own makes a block `undefined`; only an `ExpressionError` fails the node. */
  block(evaluate: () => unknown): unknown {
    try {
      return evaluate()
    } catch (error) {
      if (error instanceof ExpressionError) throw error
      return undefined
    }
  },
  unlessNullish: (value: unknown, rest: (value: unknown) => unknown) => (value == null ? undefined : rest(value)),
  key: (key: unknown) => (typeof key === 'number' || typeof key === 'symbol' ? key : checkKey(String(key))),
  text: asText,
  same,
  extend,
}

const NO_THIS = Object.freeze({})

function evaluate({run, names}: Loaded, roots: Roots, index: number): unknown {
  const args: unknown[] = [HELPERS]
  for (const name of names) {
    args.push(name === '$evaluateExpression' ? evaluator(roots, index) : (FUNCTIONS[name] ?? roots.get(name, index)))
  }
  return run.apply(NO_THIS, args)
}

/** `$evaluateExpression` */
export function evaluator({snapshot}: Roots, currentIndex: number): (text: string, index?: number) => unknown {
  return (text, index) => {
    const rewritten = ask<Rewritten | {failure: Failure}>('rewriteTemplate', String(text))
    if ('failure' in rewritten) throw new ExpressionError(rewritten.failure.message, rewritten.failure.description)
    const run = realmBridge.compile(rewritten.source) as Loaded['run']
    // As in n8n, an index of 0 means the current item.
    return evaluate({run, names: rewritten.names}, new Roots(snapshot, copyJson), index || currentIndex)
  }
}

function onlyData(value: unknown): unknown {
  if (typeof value === 'function') throw new ExpressionError('This is a function. Please add ()')
  if (typeof value === 'symbol') throw new ExpressionError('A symbol cannot be the value of an expression')
  return typeof value === 'bigint' ? String(value) : value
}

/** A value as JSON text, or else what stands for it. */
function encode(value: unknown, {refer}: SharedTexts): string | Special {
  if (typeof value === 'number' && !Number.isFinite(value)) return {type: 'number', text: String(value)}
  if (isDateTime(value)) {
    if (!value.isValid) return JSON.stringify(value.toString())
    return {type: 'dateTime', millis: value.toMillis(), zone: value.zoneName as string, locale: value.locale as string}
  }
  const isPlain = typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean'
  if (isPlain) return JSON.stringify(refer('', value))
  return JSON.stringify(value, (key, part) => refer(key, onlyData(part))) ?? {type: 'undefined'}
}

function failure(error: unknown): Special {
  const {message = 'The value cannot be used', description} = (isObject(error) ? error : {}) as Partial<Failure>
  return {type: 'error', message: String(message), description: description && String(description)}
}

/** Evaluates each template for each item of a snapshot, and answers with a `Column` for each. */
export function runTemplates(templates: readonly Loaded[], input: string): string {
  const snapshot: Snapshot = openSnapshot(JSON.parse(input))
  const shared = new SharedTexts()
  const columns = templates.map((template) => {
    const roots = new Roots(snapshot, template.mutates ? lazyCopy : same)
    const values: string[] = []
    const special: Record<number, Special> = {}
    for (let at = 0; at < snapshot.count; at++) {
      let encoded: string | Special
      try {
        encoded = encode(evaluate(template, roots, snapshot.from + at), shared)
      } catch (error) {
        encoded = failure(error)
      }
      if (typeof encoded !== 'string') special[at] = encoded
      values.push(typeof encoded === 'string' ? encoded : 'null')
    }
    return `{"values":[${values}],"special":${JSON.stringify(special)}}`
  })
  return `{"columns":[${columns}],"texts":${JSON.stringify(shared.texts)},"customData":${JSON.stringify(snapshot.customData ?? null)}}`
}
