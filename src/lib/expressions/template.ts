import {type Json, stringsIn} from '../support/json.js'
import {type Closure, compileClosure} from './closures/compile.js'
import {ExpressionError} from './errors.js'
import {findNeeds, type Needs} from './needs.js'
import {type Part, parseTemplate} from './parse.js'
import {rewriteTemplate} from './rewrite.js'
import type {Program} from './sandbox.js'

export interface Template {
  /** The parameter's text, with its leading `=`. */
  readonly text: string
  /** Why it cannot be evaluated at all. */
  readonly error?: ExpressionError
  /** Evaluates it in this process, when it keeps to the pure part of the language. */
  readonly closure?: Closure
  readonly sandboxed?: {readonly program: Program; readonly needs: Needs}
}

export function isExpression(value: unknown): value is string {
  return typeof value === 'string' && value.startsWith('=')
}

/** Every expression within a value, at any depth, with its leading `=`. */
export function expressionsIn(value: Json | undefined): string[] {
  return stringsIn(value).filter(isExpression)
}

/** Takes a parameter's text with its leading `=`. Never throws: a syntax error is raised on evaluation. */
export function compileTemplate(text: string): Template {
  if (!isExpression(text)) return {text, closure: () => text}
  try {
    const parts = parseTemplate(text.slice(1))
    return {text, closure: compileClosure(parts), sandboxed: forSandbox(parts)}
  } catch (error) {
    if (error instanceof ExpressionError) return {text, error}
    if (error instanceof RangeError) return {text, error: new ExpressionError('The expression is nested too deeply')}
    throw error
  }
}

function forSandbox(parts: readonly Part[]): Template['sandboxed'] {
  const {source, names, mutates} = rewriteTemplate(parts)
  const needs = findNeeds(parts.flatMap((part) => (typeof part === 'string' ? [] : [part.tree])))
  return {program: {frozen: source, names, mutates}, needs}
}
