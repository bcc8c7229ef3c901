import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {CONVERT, parseDate} from '../shared/convert.js'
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
        version: z.coerce.number().default(1),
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
  if (left === MISFIT || right === MISFIT) {
    const message = describeMisfit(condition, left === MISFIT, right === MISFIT, options, position, setting.itemIndex)
    throw new NodeOperationError(message, {
      parameter: 'conditions',
      description: 'Change the type of the comparison, or let the node convert types where required.',
    })
  }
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
  if ((Array.isArray(value) ? 'array' : typeof value) === type) return value
  if (type === 'number' && options.version >= 3 && isBlank(value)) return null
  if (options.typeValidation === 'strict') return MISFIT
  if (type === 'boolean') return (options.version >= 2 ? CONVERT.boolean(value) : undefined) ?? Boolean(value)
  const converted = CONVERT[type](value)
  return converted === undefined ? MISFIT : converted
}

function isBlank(value: unknown): boolean {
  return typeof value === 'string' ? value.trim() === '' : Array.isArray(value) && value.length === 0
}

/** Worded as in n8n, because a Switch that continues on failure puts the message into an item. */
function describeMisfit(
  {leftValue, rightValue, operator}: Condition,
  isLeft: boolean,
  isRight: boolean,
  {typeValidation}: Options,
  position: number,
  itemIndex: number,
): string {
  const [value, type] = isLeft ? [leftValue, operator.type] : [rightValue, operator.rightType ?? operator.type]
  if (isLeft && isRight && typeof leftValue === typeof rightValue) {
    return `Comparison type expects ${withArticle(type)} but both fields are ${withArticle(typeof value)}`
  }
  const place = `[condition ${position}, item ${itemIndex}]`
  return typeValidation === 'strict'
    ? `Wrong type: '${value}' is ${withArticle(typeof value)} but was expecting ${withArticle(type)} ${place}`
    : `Conversion error: the ${typeof value} '${value}' can't be converted to ${withArticle(type)} ${place}`
}

function withArticle(type: string): string {
  return `${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`
}

function lowerCase(value: unknown): unknown {
  return typeof value === 'string' ? value.toLocaleLowerCase() : value
}
