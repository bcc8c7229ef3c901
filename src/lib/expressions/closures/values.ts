import {checkKey} from '../guards.js'

/** Thrown when closures cannot be sure to give what the sandbox would. The template then goes there. */
export const INEXACT = Symbol('inexact')

/** Thrown where JavaScript would throw a TypeError, which makes a block `undefined`. Far cheaper than an Error. */
export const FAULT = Symbol('fault')

export type Primitive = string | number | boolean | null | undefined

export const isPrimitive = (value: unknown): value is Primitive => typeof value !== 'object' || value === null

/** Objects convert themselves in ways that take unbounded time, or that their own keys can change. */
export function primitive(value: unknown): Primitive {
  if (isPrimitive(value)) return value
  throw INEXACT
}

/** `target[key]` for JSON data. Whatever a prototype would supply is left to the sandbox. */
export function member(target: unknown, key: string | number): unknown {
  if (target === undefined || target === null) throw FAULT
  if (Object.hasOwn(target, key)) return (target as Record<string, unknown>)[key]
  if (key in Object(target)) throw INEXACT
  return undefined
}

export function computedKey(value: unknown): string | number {
  return typeof value === 'number' ? value : checkKey(String(primitive(value)))
}
