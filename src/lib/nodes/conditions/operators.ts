import type {Patterns} from './patterns.js'

/** Null and `undefined` pass every type check, and n8n lets JavaScript compare them as it will. */
type Operator<Left, Right = Left> = (left: Left, right: Right, patterns: Patterns) => boolean
type Operators<Left, Right = Left> = Readonly<Record<string, Operator<Left, Right>>>
type Maybe<T> = T | null | undefined

export const isPresent = (value: unknown): boolean => value !== undefined && value !== null && !Number.isNaN(value)
const isAbsent = (value: unknown): boolean => !isPresent(value)

const equality: Operators<unknown> = {
  equals: (left, right) => left === right,
  notEquals: (left, right) => left !== right,
}
const presence: Operators<unknown> = {empty: isAbsent, notEmpty: isPresent}

const string: Operators<string> = {
  ...equality,
  empty: (left) => left === '',
  notEmpty: (left) => left !== '',
  contains: (left, right) => left.includes(right),
  notContains: (left, right) => !left.includes(right),
  startsWith: (left, right) => left.startsWith(right),
  notStartsWith: (left, right) => !left.startsWith(right),
  endsWith: (left, right) => left.endsWith(right),
  notEndsWith: (left, right) => !left.endsWith(right),
  regex: (left, right, patterns) => patterns.test(right, left),
  notRegex: (left, right, patterns) => !patterns.test(right, left),
}

const number: Operators<number> = {
  ...equality,
  ...presence,
  gt: (left, right) => left > right,
  lt: (left, right) => left < right,
  gte: (left, right) => left >= right,
  lte: (left, right) => left <= right,
}

const boolean: Operators<Maybe<boolean>> = {
  ...equality,
  ...presence,
  true: (left) => Boolean(left),
  false: (left) => !left,
}

const bothDates =
  (compare: (left: number, right: number) => boolean): Operator<number> =>
  (left, right) =>
    isPresent(left) && isPresent(right) && compare(left, right)

const dateTime: Operators<number> = {
  ...presence,
  equals: bothDates((left, right) => left === right),
  notEquals: bothDates((left, right) => left !== right),
  after: bothDates((left, right) => left > right),
  before: bothDates((left, right) => left < right),
  afterOrEquals: bothDates((left, right) => left >= right),
  beforeOrEquals: bothDates((left, right) => left <= right),
}

const array: Operators<unknown[], number> = {
  empty: (left) => left.length === 0,
  notEmpty: (left) => left.length !== 0,
  contains: (left, right) => left.includes(right),
  notContains: (left, right) => !left.includes(right),
  lengthEquals: (left, right) => left.length === right,
  lengthNotEquals: (left, right) => left.length !== right,
  lengthGt: (left, right) => left.length > right,
  lengthLt: (left, right) => left.length < right,
  lengthGte: (left, right) => left.length >= right,
  lengthLte: (left, right) => left.length <= right,
}

const object: Operators<Maybe<object>> = {
  empty: (left) => Object.keys(left ?? {}).length === 0,
  notEmpty: (left) => Object.keys(left ?? {}).length !== 0,
}

const OPERATORS: Readonly<Record<string, Operators<never>>> = {string, number, boolean, dateTime, array, object}

/** The operator takes values that have been converted to `type`: text and lists that are absent as empty ones. */
export function findOperator(type: string, operation: string): Operator<unknown> | undefined {
  const ofType = Object.hasOwn(OPERATORS, type) ? OPERATORS[type] : undefined
  return ofType && Object.hasOwn(ofType, operation) ? (ofType[operation] as Operator<unknown>) : undefined
}
