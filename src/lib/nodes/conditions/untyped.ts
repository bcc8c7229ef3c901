import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {anything, type Defaulted, listOf} from '../shared/parameters.js'
import {findOperator} from './operators.js'
import type {Patterns} from './patterns.js'

/** What a comparison of each type holds when its export leaves a part out. */
export const UNTYPED_DEFAULTS = {
  boolean: {operation: 'equal', value: false},
  dateTime: {operation: 'after', value: ''},
  number: {operation: 'smaller', value: 0},
  string: {operation: 'equal', value: ''},
} as const

export type DataType = keyof typeof UNTYPED_DEFAULTS

export interface Comparison {
  readonly value1: unknown
  readonly operation: string
  readonly value2: unknown
}

const comparisonsOf = (type: DataType): Defaulted<Comparison[]> => {
  const {operation, value} = UNTYPED_DEFAULTS[type]
  return listOf({value1: anything(value), operation: z.string().default(operation), value2: anything(value)})
}

/** The conditions of If and Filter in version 1, which take values of any type as they come. */
export const untypedConditions = z
  .object({
    boolean: comparisonsOf('boolean'),
    dateTime: comparisonsOf('dateTime'),
    number: comparisonsOf('number'),
    string: comparisonsOf('string'),
  })
  .prefault({})

export function comparisonsHold(
  conditions: Readonly<Record<DataType, Comparison[]>>,
  needsAll: boolean,
  patterns: Patterns,
): boolean {
  for (const type of Object.keys(UNTYPED_DEFAULTS) as DataType[]) {
    if (conditions[type].some((comparison) => compare(type, comparison, patterns) !== needsAll)) return !needsAll
  }
  return needsAll
}

const ORDERINGS = new Map([
  ['smaller', 'lt'],
  ['before', 'lt'],
  ['smallerEqual', 'lte'],
  ['larger', 'gt'],
  ['after', 'gt'],
  ['largerEqual', 'gte'],
])

export function compare(type: DataType, {value1, operation, value2}: Comparison, patterns: Patterns): boolean {
  const [left, right] = type === 'dateTime' ? [toTime(value1), toTime(value2)] : [value1, value2]
  if (operation === 'equal' || operation === 'notEqual') return (left === right) === (operation === 'equal')
  if (operation === 'isEmpty' || operation === 'isNotEmpty') return isEmpty(left) === (operation === 'isEmpty')
  const ordering = findOperator('number', ORDERINGS.get(operation) ?? '')
  if (ordering) return ordering(left || 0, right || 0, patterns)
  const onText = findOperator('string', operation)
  if (!onText) throw new NodeOperationError(`There is no operation '${operation}'`, {parameter: 'operation'})
  if (/With$/.test(operation) && typeof left !== 'string') {
    throw new NodeOperationError(`The operation '${operation}' needs text, but the value is ${JSON.stringify(left)}`)
  }
  return onText(String(left || ''), String(right || ''), patterns)
}

function isEmpty(value: unknown): boolean {
  if (typeof value === 'object' && value !== null && !(value instanceof Date)) return Object.keys(value).length === 0
  return value === undefined || value === null || value === '' || Number.isNaN(value)
}

function toTime(value: unknown): number {
  const time = typeof value === 'string' ? Date.parse(value) : value instanceof Date ? value.getTime() : value
  if (typeof time === 'number' && !Number.isNaN(time)) return time
  throw new NodeOperationError(`The value "${String(value)}" is not a valid DateTime.`)
}
