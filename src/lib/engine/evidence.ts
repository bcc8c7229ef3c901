import {isExpression} from '../expressions/template.js'
import {messageOf} from '../support/errors.js'
import {isJsonObject, type Json} from '../support/json.js'
import type {Evidence} from '../workflow/evidence.js'
import type {RunError} from '../workflow/items.js'
import type {NodeTurn} from './run-node.js'

/** What a failed node's last try was working with, neither bounded nor masked yet. */
export function evidenceOf({scope: {node, inputs}, lastTry}: NodeTurn, error: RunError): Evidence {
  const items = inputs.find((each) => each?.length) ?? []
  const itemIndex = error.context?.itemIndex ?? 0
  const evaluated = (): unknown => lastTry?.parameters.forItem(itemIndex)
  return {
    itemIndex,
    itemCount: items.length,
    input: items[itemIndex]?.json,
    parameters: withValues(node.parameters, evaluated),
    ...lastTry?.effects.failedRequestOf(itemIndex),
  }
}

/** An expression stays as it was written where the node has no value under its name. */
function withValues(written: Json | undefined, evaluated: () => unknown): Json {
  const inner = (key: string | number) => (): unknown => Object(evaluated())[key]
  if (Array.isArray(written)) return written.map((each, index) => withValues(each, inner(index)))
  if (isJsonObject(written))
    return Object.fromEntries(Object.entries(written).map(([key, each]) => [key, withValues(each, inner(key))]))
  if (!isExpression(written)) return written ?? null
  try {
    const value = evaluated()
    return value === undefined ? written : JSON.parse(JSON.stringify(value))
  } catch (error) {
    return `${written} [failed: ${messageOf(error)}]`
  }
}
