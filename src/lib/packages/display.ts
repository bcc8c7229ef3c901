import {isDeepStrictEqual} from 'node:util'
import {isExpression} from '../expressions/template.js'
import {isJsonObject, type Json, type JsonObject} from '../support/json.js'
import type {Condition, Displayable, NodeDescription} from './description.js'

/** What a display rule may ask about besides other parameters. */
export interface Subject {
  readonly version: number
  readonly isTool?: boolean
  readonly features?: NodeDescription['features']
}

/** Gives a sibling's value by its name, or with a leading slash the value of a parameter at the top. */
export type Lookup = (name: string) => Json | undefined

const text = (value: unknown): string => `${value ?? ''}`

const TESTS: Readonly<Record<string, (value: never, operand: never) => boolean>> = {
  eq: isDeepStrictEqual,
  not: (value, operand) => !isDeepStrictEqual(value, operand),
  gte: (value, operand) => value >= operand,
  lte: (value, operand) => value <= operand,
  gt: (value, operand) => value > operand,
  lt: (value, operand) => value < operand,
  between: (value: number, {from, to}: {from: number; to: number}) => value >= from && value <= to,
  startsWith: (value, operand) => text(value).startsWith(operand),
  endsWith: (value, operand) => text(value).endsWith(operand),
  includes: (value, operand) => text(value).includes(operand),
  regex: (value, operand) => new RegExp(operand).test(text(value)),
  exists: (value) => text(value) !== '',
}

function meetsAny(conditions: readonly Condition[], values: readonly (Json | undefined)[]): boolean {
  return conditions.some((condition) => {
    if (!isJsonObject(condition) || !isJsonObject(condition._cnd)) return values.includes(condition as Json)
    const [name = '', operand] = Object.entries(condition._cnd)[0] ?? []
    return values.length === 0
      ? name === 'not'
      : values.every((value) => TESTS[name]?.(value as never, operand as never))
  })
}

export function enabledFeatures({features = {}, version}: Subject): string[] {
  return Object.keys(features).filter((name) => meetsAny(features[name]?.['@version'] ?? [], [version]))
}

/** Whether the editor would show this parameter, choice or credential. One that an expression decides on is shown. */
export function isDisplayed({displayOptions}: Displayable, lookup: Lookup, subject: Subject): boolean {
  for (const [name, conditions = []] of Object.entries(displayOptions?.show ?? {})) {
    const values = valuesOf(name, lookup, subject)
    if (values.some(isExpression)) return true
    if (!meetsAny(conditions, values)) return false
  }
  return Object.entries(displayOptions?.hide ?? {}).every(([name, conditions = []]) => {
    const values = valuesOf(name, lookup, subject)
    return values.length === 0 || !meetsAny(conditions, values)
  })
}

function valuesOf(name: string, lookup: Lookup, subject: Subject): (Json | undefined)[] {
  if (name === '@version') return [subject.version]
  if (name === '@tool') return [subject.isTool === true]
  if (name === '@feature') return enabledFeatures(subject)
  const [first = '', ...path] = name.split('.')
  const found = path.reduce((value, key) => (value as JsonObject | undefined)?.[key], lookup(first))
  const value = isJsonObject(found) && found.__rl ? found.value : found
  return Array.isArray(value) ? value : [value]
}

export function lookupIn(siblings: JsonObject, top: JsonObject): Lookup {
  return (name) => (name.startsWith('/') ? top[name.slice(1)] : siblings[name])
}
