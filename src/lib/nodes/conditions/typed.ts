import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {CONVERT, parseDate, withArticle} from '../shared/convert.js'
import {anything, flag, listOf} from '../shared/parameters.js'
import {findOperator, isPresent} from './operators.js'
import type {Patterns} from './patterns.js'

const operandType = z.enum(['string', 'number', 'boolean', 'dateTime', 'array', 'object', 'any'])

/** The conditions of If and Filter from version 2, and of Switch from version 3. */
export const typedConditions = z
  .object({
    options: z
      .object({
        caseSensitive: flag(true),
        typeValidation: z.string().default('strict'),
        version: z.number().default(1),
      })
      .prefault({}),
    combinator: z.string().default('and'),
    conditions: listOf({
      leftValue: z.unknown().optional(),
      rightValue: anything(null),
      operator: z.object({
        type: operandType,
        operation: z.string(),
        rightType: operandType.optional(),
        singleValue: flag(false),
      }),
    }),
  })
  .prefault({})

export type TypedConditions = z.output<typeof typedConditions>
type Condition = TypedConditions['conditions'][number]
type Options = TypedConditions['options']
type OperandType = z.output<typeof operandType>

export interface Setting {
  readonly patterns: Patterns
  readonly timezone: string
  readonly itemIndex: number
}

export function conditionsHold({conditions, combinator, options}: TypedConditions, setting: Setting): boolean {
  const holds = (condition: Condition, position: number): boolean =>
    conditionHolds(condition, position, options, setting)
  return combinator === 'or' ? conditions.some(holds) : combinator === 'and' && conditions.every(holds)
}

function conditionHolds(condition: Condition, position: number, options: Options, setting: Setting): boolean {
  const {type, operation, rightType = type, singleValue} = condition.operator
  let left = readOperand(condition.leftValue, type, options, setting)
  let right = singleValue ? undefined : readOperand(condition.rightValue, rightType, options, setting)
  if (left === MISFIT) throw wrongType(condition.leftValue, type, position, setting)
  if (right === MISFIT) throw wrongType(condition.rightValue, rightType, position, setting)
  if (operation === 'exists' || operation === 'notExists') return isPresent(left) === (operation === 'exists')

  if (type === 'string') [left, right] = [left ?? '', right ?? '']
  if (type === 'array') left ??= []
  if (!options.caseSensitive) {
    left = Array.isArray(left) ? left.map(lowerCase) : lowerCase(left)
    if (operation !== 'regex' && operation !== 'notRegex') right = lowerCase(right)
  }
  return findOperator(type, operation)?.(left, right, setting.patterns) ?? false
}

const MISFIT = Symbol('misfit')

function readOperand(value: unknown, type: OperandType, options: Options, {timezone}: Setting): unknown {
  if (value === null || value === undefined || type === 'any') return value
  if (type === 'dateTime') return parseDate(value, timezone) ?? MISFIT
  if (typeOf(value) === type) return value
  if (options.typeValidation === 'strict') return MISFIT
  if (type === 'boolean') return (options.version >= 2 ? CONVERT.boolean(value) : undefined) ?? Boolean(value)
  const isEmpty = value === '' || (Array.isArray(value) && value.length === 0)
  if (type === 'number' && options.version >= 3 && isEmpty) return null
  return CONVERT[type](value) ?? MISFIT
}

function wrongType(value: unknown, type: OperandType, position: number, {itemIndex}: Setting): NodeOperationError {
  const found = `'${String(value)}' is ${withArticle(typeOf(value))}`
  return new NodeOperationError(
    `Wrong type: ${found} but was expecting ${withArticle(type)} [condition ${position}, item ${itemIndex}]`,
    {
      itemIndex,
      parameter: 'conditions',
      description: 'Change the type of the comparison, or let the node convert types where required.',
    },
  )
}

function typeOf(value: unknown): string {
  return Array.isArray(value) ? 'array' : typeof value
}

function lowerCase(value: unknown): unknown {
  return typeof value === 'string' ? value.toLocaleLowerCase() : value
}
