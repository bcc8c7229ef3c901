import {INEXACT, isPrimitive, primitive} from './values.js'

type Binary = (left: unknown, right: unknown) => unknown

/** Typed as numbers for the compiler's sake: each operator is JavaScript's own, on any primitives. */
const operand = primitive as (value: unknown) => number

function strictlyEqual(left: unknown, right: unknown): boolean {
  // The sandbox sees copies, so only it knows whether two objects are the same.
  if (!isPrimitive(left) && !isPrimitive(right)) throw INEXACT
  return left === right
}

function looselyEqual(left: unknown, right: unknown): boolean {
  if (left == null || right == null) return left == null && right == null
  // biome-ignore lint/suspicious/noDoubleEquals: this is the operator that the expression asks for
  return primitive(left) == primitive(right)
}

export const BINARY: Readonly<Record<string, Binary | undefined>> = {
  '+': (left, right) => operand(left) + operand(right),
  '-': (left, right) => operand(left) - operand(right),
  '*': (left, right) => operand(left) * operand(right),
  '/': (left, right) => operand(left) / operand(right),
  '%': (left, right) => operand(left) % operand(right),
  '**': (left, right) => operand(left) ** operand(right),
  '<': (left, right) => operand(left) < operand(right),
  '<=': (left, right) => operand(left) <= operand(right),
  '>': (left, right) => operand(left) > operand(right),
  '>=': (left, right) => operand(left) >= operand(right),
  '===': strictlyEqual,
  '!==': (left, right) => !strictlyEqual(left, right),
  '==': looselyEqual,
  '!=': (left, right) => !looselyEqual(left, right),
}

export const UNARY: Readonly<Record<string, ((value: unknown) => unknown) | undefined>> = {
  '!': (value) => !value,
  '-': (value) => -operand(value),
  '+': (value) => +operand(value),
  typeof: (value) => typeof value,
}
