import isEqual from 'lodash-es/isEqual.js'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type Json, type JsonObject, setOwn} from '../../support/json.js'
import {isFuzzyEqual, type MatchRules} from '../merge/match.js'
import {getField, removeField, setField} from '../shared/fields.js'

export interface DifferenceRules extends MatchRules {
  readonly version: number
  readonly skip: readonly string[]
}

type Value = Json | undefined

/** Compare Datasets' account of two items that match but differ: `keys`, `same`, `different` and maybe `skipped`. */
export function describeDifferences(left: JsonObject, right: JsonObject, rules: DifferenceRules): JsonObject {
  const {version, skip} = rules
  const equal = rules.isFuzzy ? isFuzzyEqual : isEqual
  const sides = (a: Value, b: Value): JsonObject =>
    version === 1 ? {input1: a || null, input2: b || null} : {inputA: a ?? null, inputB: b ?? null}
  const same: JsonObject = {}
  const different: JsonObject = {}
  const skipped: JsonObject = {}

  for (const name of new Set([...Object.keys(left), ...Object.keys(right)])) {
    const [a, b] = [getField(left, name, false), getField(right, name, false)]
    const isComparable = version >= 2.1 || (a !== undefined && b !== undefined)
    const inner = version >= 2.1 && rules.dotNotation ? fieldsBelow(name, skip) : []
    if (isComparable && equal(a, b)) setOwn(same, name, a)
    else if (skip.includes(name)) setOwn(skipped, name, sides(a, b))
    else if (inner.length === 0) setOwn(different, name, sides(a, b))
    else {
      const [first, second] = [separate(a, name, inner), separate(b, name, inner)]
      setOwn(skipped, name, sides(first.taken, second.taken))
      setOwn(different, name, sides(first.rest, second.rest))
    }
  }
  const keys = Object.fromEntries(rules.leftFields.map((field) => [field, getField(left, field, false)]))
  return Object.keys(skipped).length > 0 ? {keys, same, different, skipped} : {keys, same, different}
}

function fieldsBelow(name: string, paths: readonly string[]): string[] {
  return paths.filter((path) => path.startsWith(`${name}.`)).map((path) => path.slice(name.length + 1))
}

function separate(value: Value, name: string, fields: readonly string[]): {taken: JsonObject; rest: JsonObject} {
  if (!isJsonObject(value)) {
    const message = `The field '${name}' is not an object in both items, so nothing inside it can be skipped`
    throw new NodeOperationError(message, {parameter: 'options.skipFields'})
  }
  const taken: JsonObject = {}
  const rest = {...value}
  for (const field of fields) {
    setField(taken, field, getField(value, field))
    removeField(rest, field)
  }
  return {taken, rest}
}
