import {ExpressionError} from './errors.js'

/** n8n bars these names in expressions. Our isolation does not rest on the list; equal results do. */
const BARRED_KEYS: ReadonlySet<unknown> = new Set([
  '__proto__',
  '__defineGetter__',
  '__defineSetter__',
  '__lookupGetter__',
  '__lookupSetter__',
  '_load',
  'arguments',
  'binding',
  'caller',
  'constructor',
  'defineProperties',
  'defineProperty',
  'getOwnPropertyDescriptor',
  'getOwnPropertyDescriptors',
  'getPrototypeOf',
  'mainModule',
  'prepareStackTrace',
  'prototype',
  'setPrototypeOf',
])

export function checkKey<Key>(key: Key): Key {
  if (BARRED_KEYS.has(key)) throw new ExpressionError(`Cannot access "${key}" due to security concerns`)
  return key
}

/** JavaScript's own globals that an expression sees. Any other name is a root, or else `undefined`. */
export const VISIBLE_GLOBALS: ReadonlySet<string> = new Set(
  `undefined NaN Infinity Object Array String Number Boolean BigInt Symbol Date RegExp Math JSON Intl Map Set WeakMap
  WeakSet Error TypeError RangeError SyntaxError ReferenceError URIError EvalError ArrayBuffer DataView Int8Array
  Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array Float32Array Float64Array BigInt64Array
  BigUint64Array isNaN isFinite parseInt parseFloat encodeURI encodeURIComponent decodeURI decodeURIComponent
  arguments`.split(/\s+/),
)

/** How a block's value reads inside text. */
export function asText(value: unknown): string {
  return value || value === 0 || value === false ? `${value}` : ''
}
