import {NodeOperationError} from '../../engine/errors.js'
import {isExpression} from '../../expressions/template.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import {CONVERT, type FieldType, withArticle} from '../shared/convert.js'
import {type JsonTemplate, readJsonObject, splitJsonTemplate} from './json-template.js'

export interface Assignment {
  readonly name: unknown
  readonly type?: string
  readonly value?: unknown
  /** Stands for the value of an object field before version 3.3, which is JSON text with expressions in it. */
  readonly template?: JsonTemplate
}

/** The value that an assignment gives its field, converted to the field's type. */
export function assignedValue(assignment: Assignment, itemIndex: number, version: number, isLenient: boolean): Json {
  const {name, type = '', template} = assignment
  const value = template ? readJsonObject(template, String(name), itemIndex) : assignment.value
  const isAbsent = value === undefined || value === null
  if (isAbsent && (type !== 'string' || version >= 3.2)) return null
  if (!Object.hasOwn(CONVERT, type)) return value as Json
  const converted = isAbsent && version === 3.1 ? undefined : CONVERT[type as FieldType](value)
  if (converted !== undefined) return converted
  if (isLenient) return (value ?? null) as Json
  throw new NodeOperationError(
    `'${String(name)}' expects ${withArticle(type)} but we got ${describe(value)} [item ${itemIndex}]`,
    {
      itemIndex,
      parameter: String(name),
      description: 'Change the type of the field, or turn on the option to ignore type conversion errors.',
    },
  )
}

function describe(value: unknown): string {
  if (typeof value !== 'object' || value === null) return `'${String(value)}'`
  return Array.isArray(value) ? 'array' : 'object'
}

/** Before version 3.3, each type of field kept its value under a key of its own. */
export function fieldsAsAssignments(fields: Json | undefined): JsonObject {
  const values = isJsonObject(fields) && Array.isArray(fields.values) ? fields.values : []
  const assignments = values.filter(isJsonObject).map((field): JsonObject => {
    const key = String(field.type ?? 'stringValue')
    const type = key.replace(/Value$/, '')
    const value = field[key] ?? (type === 'boolean' ? 'true' : type === 'object' ? '={}' : '')
    const isTemplate = type === 'object' && isExpression(value)
    return isTemplate ? {name: field.name, type, template: splitJsonTemplate(value)} : {name: field.name, type, value}
  })
  return {assignments}
}
