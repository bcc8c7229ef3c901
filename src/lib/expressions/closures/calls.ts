import type {Frame} from './roots.js'
import {FAULT, INEXACT, isPrimitive, type Primitive} from './values.js'

export type Call = (args: unknown[], frame: Frame) => unknown
export type Method = (target: unknown, args: unknown[]) => unknown

/** Calls a built-in. What it throws, such as a URIError, makes the block `undefined`. */
function apply(native: unknown, target: unknown, args: unknown[]): unknown {
  try {
    return Reflect.apply(native as Call, target, args)
  } catch {
    throw FAULT
  }
}

function primitives(args: unknown[]): Primitive[] {
  return args.every(isPrimitive) ? args : inexact()
}

const onPrimitives =
  (native: unknown): Call =>
  (args) =>
    apply(native, undefined, primitives(args))

const pick = (owner: object, prefix: string, names: string): [string, Call][] =>
  names.split(' ').map((name) => [prefix + name, onPrimitives(Reflect.get(owner, name))])

/** Global functions by their full names. */
export const FUNCTIONS: ReadonlyMap<string, Call> = new Map([
  ...pick(globalThis, '', 'Number String parseInt parseFloat isNaN isFinite encodeURI encodeURIComponent'),
  ...pick(Math, 'Math.', 'abs ceil floor round trunc sign min max pow sqrt log log10 exp random'),
  ...pick(Number, 'Number.', 'isInteger isFinite isNaN parseInt parseFloat'),
  ['Date.now', (_args, {scope}) => Math.floor((scope.execution.heldClock ?? Date).now())],
  ['Boolean', ([value]) => Boolean(value)],
  ['Array.isArray', ([value]) => Array.isArray(value)],
  ['JSON.stringify', (args) => (args.length === 1 ? JSON.stringify(args[0]) : inexact())],
])

function inexact(): never {
  throw INEXACT
}

/** Only the sandbox may make a value much larger than its input, so arguments that multiply are held below this. */
const SMALL = 256
const isSmall = (value: Primitive): boolean =>
  typeof value === 'string' ? value.length <= SMALL : !(Number(value) > SMALL)

type Condition = (target: never, args: Primitive[]) => boolean
const always: Condition = () => true
const withSmallArguments: Condition = (_target, args) => args.every(isSmall)
const withSmallLength: Condition = (_target, [length]) => !(Number(length) > SMALL)

/** Built-in methods by type, each with the condition under which its time and its result are linear in its input. */
const BOUNDED: Readonly<Record<string, Readonly<Record<string, Condition>>>> = {
  string: {
    ...Object.fromEntries(
      'toUpperCase toLowerCase trim trimStart trimEnd slice substring substr charAt at startsWith endsWith toString'
        .split(' ')
        .map((name) => [name, always]),
    ),
    includes: withSmallArguments,
    indexOf: withSmallArguments,
    split: (target: string, args) => target.length <= 65_536 && args.every(isSmall),
    replace: (_target, args) => args.every(isSmall) && !String(args[1]).includes('$'),
    padStart: withSmallLength,
    padEnd: withSmallLength,
  },
  number: {toFixed: always, toString: always},
  boolean: {toString: always},
  array: {
    at: always,
    slice: always,
    includes: withSmallArguments,
    indexOf: withSmallArguments,
    join: (target: unknown[], [glue]) => target.length * String(glue).length <= 65_536 && target.every(isPrimitive),
  },
}

export function findMethod(name: string): Method | undefined {
  const conditions = new Map<string, Condition>()
  for (const [type, methods] of Object.entries(BOUNDED)) {
    if (Object.hasOwn(methods, name)) conditions.set(type, methods[name] as Condition)
  }
  if (conditions.size === 0) return undefined
  return (target, args) => {
    const condition = conditions.get(Array.isArray(target) ? 'array' : typeof target)
    if (!condition?.(target as never, primitives(args))) throw INEXACT
    return apply((target as Record<string, unknown>)[name], target, args)
  }
}
