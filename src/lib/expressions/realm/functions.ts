import {ExpressionError} from '../errors.js'
import {average} from './extensions/arrays.js'
import {ExtensionError, isObject} from './extensions/shared.js'

function ifEmpty(...args: unknown[]): unknown {
  if (args.length !== 2) throw new ExtensionError('expected two arguments (value, defaultValue) for this function')
  const [value, fallback] = args
  return value == null || value === '' || (isObject(value) && Object.keys(value).length === 0) ? fallback : value
}

function numberList(first: number, last: number): number[] {
  const step = first <= last ? 1 : -1
  return Array.from({length: Math.abs(last - first) + 1}, (_, at) => first + at * step)
}

function zip(keys: string[], values: unknown[]): object {
  if (keys.length !== values.length) throw new ExtensionError('keys and values not of equal length')
  return Object.fromEntries(keys.map((key, at) => [key, values[at]]))
}

/** The routing rules of hosted nodes put users' values into paths with this. */
function toPathSegment(value: unknown): string {
  if (value == null) throw new ExpressionError('Invalid identifier: a value is required')
  const text = String(value)
  if (['', '.', '..'].includes(text)) throw new ExpressionError(`Invalid identifier: "${text}" is not allowed`)
  return encodeURIComponent(text)
}

const SHORT = {
  min: Math.min,
  max: Math.max,
  not: (value: unknown) => !value,
  average: (...values: unknown[]) => average(values),
}

/** What n8n puts in place of the globals that it withholds from expressions. */
const WITHHELD =
  'globalThis console eval Function require Promise Proxy Reflect setTimeout fetch Buffer escape unescape'

/** The roots of expressions that depend on no data. */
export const FUNCTIONS: Readonly<Record<string, unknown>> = {
  __proto__: null,
  ...Object.fromEntries(
    Object.entries(SHORT).flatMap(([name, value]) => [
      [name, value],
      [`$${name}`, value],
    ]),
  ),
  ...Object.fromEntries(WITHHELD.split(' ').map((name) => [name, {}])),
  process: {env: {}},
  $ifEmpty: ifEmpty,
  numberList,
  toPathSegment,
  zip,
}
