import {NodeOperationError} from '../../engine/errors.js'
import {isExpression} from '../../expressions/template.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {CONVERT, type FieldType} from '../shared/convert.js'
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
  if (!isFieldType(type)) return value as Json
  const converted = isAbsent && version === 3.1 ? undefined : CONVERT[type](value)
  if (converted !== undefined) return converted
  if (isLenient) return (value ?? null) as Json
  throw new NodeOperationError(
    `'${String(name)}' expects a ${type} but we got ${describe(value)} [item ${itemIndex}]`,
    {
      itemIndex,
      parameter: String(name),
      description: 'Change the type of the field, or turn on the option to ignore type conversion errors.',
    },
  )
}

/** The file that an assignment of type `binary` names among the item's, or gives whole. */
export function assignedFile({name, value}: Assignment, {binary = {}}: Item, itemIndex: number): BinaryData {
  if (typeof value === 'string' && Object.hasOwn(binary, value)) return binary[value] as BinaryData
  if (isJsonObject(value) && typeof value.data === 'string' && typeof value.mimeType === 'string') {
    return {...value, data: value.data, mimeType: value.mimeType}
  }
  const message = `The item has no binary field ${describe(value)} [item ${itemIndex}]`
  throw new NodeOperationError(message, {itemIndex, parameter: String(name)})
}

function describe(value: unknown): string {
  if (typeof value !== 'object' || value === null) return `'${String(value)}'`
  return Array.isArray(value) ? 'array' : 'object'
}

/** Before version 3.3, each type of field kept its value under a key of its own. */
function readFields(fields: Json | undefined): {name: Json | undefined; type: string; value: Json}[] {
  const values = isJsonObject(fields) && Array.isArray(fields.values) ? fields.values : []
  return values.filter(isJsonObject).map((field) => {
    const key = String(field.type ?? 'stringValue')
    const type = key.replace(/Value$/, '')
    return {name: field.name, type, value: field[key] ?? (type === 'boolean' ? 'true' : type === 'object' ? '={}' : '')}
  })
}

export function fieldsAsAssignments(fields: Json | undefined): JsonObject {
  const assignments = readFields(fields).map(({name, type, value}) =>
    type === 'object' && isExpression(value) ? {name, type, template: splitJsonTemplate(value)} : {name, type, value},
  )
  return {assignments}
}

export function fieldIssues(fields: Json | undefined): string[] {
  return readFields(fields)
    .filter(({type, value}) => !isExpression(value) && isFieldType(type) && CONVERT[type](value) === undefined)
    .map(({name, type}) => `the value of the field '${name}' is no ${type}`)
}

function isFieldType(type: string): type is FieldType {
  return Object.hasOwn(CONVERT, type)
}
