import type {MaybePromise} from '../support/async.js'
import type {JsonObject} from '../support/json.js'
import {ExpressionError} from './errors.js'
import type {Sandbox} from './sandbox.js'
import type {Scope} from './scope.js'
import type {Template} from './template.js'

export interface EvaluateOptions {
  readonly sandbox: Sandbox
  /** The first item, and how many. */
  readonly from: number
  readonly count: number
  /** Further roots by their names, such as `$response`. */
  readonly extras?: JsonObject
  readonly stop?: {readonly signal: AbortSignal}
}

export interface Evaluated {
  /** `itemIndex` is the item's index in the node's input. Throws that expression's `ExpressionError`. */
  get(templateIndex: number, itemIndex: number): unknown
}

export function evaluateTemplates(
  templates: readonly Template[],
  scope: Scope,
  _options: EvaluateOptions,
): MaybePromise<Evaluated> {
  return {
    get(templateIndex, itemIndex) {
      const text = templates[templateIndex]?.text ?? ''
      if (!text.includes('{{')) return text.slice(1)
      const path = /^=\{\{\s*\$json((?:\.\w+)*)\s*\}\}$/.exec(text)?.[1]
      if (path === undefined) throw new ExpressionError(`Only plain paths can be evaluated: ${text}`)
      let value: unknown = scope.inputs[0]?.[itemIndex]?.json
      for (const key of path.split('.').slice(1)) value = (value as JsonObject | undefined)?.[key]
      return value
    },
  }
}
