import get from 'lodash-es/get.js'
import {isJsonObject, parseJson} from '../../support/json.js'
import {fieldsOf, groupsOf, type Property} from '../description.js'
import type {Loose} from './classes.js'
import type {NodeCall} from './node-call.js'

interface Column {
  readonly id: string
  readonly type?: string
  readonly required?: boolean
  readonly options?: unknown
}

interface Mapper {
  readonly schema?: readonly Column[]
  readonly attemptToConvertTypes?: boolean
  readonly convertFieldsToString?: boolean
}

/** The option `ensureType` of `getNodeParameter`. */
export function convertToType(
  call: NodeCall,
  value: unknown,
  type: string,
  parameter: string,
  itemIndex: number,
): unknown {
  const wrong = (): never => {
    throw call.failure(`Parameter '${parameter}' must be of the type ${type}`, {itemIndex, parameter})
  }
  if (value === null || value === undefined) return wrong()
  if (type === 'string') return typeof value === 'object' ? JSON.stringify(value) : String(value)
  if (type === 'number') return Number.isNaN(Number(value)) ? wrong() : Number(value)
  if (type === 'boolean') return Boolean(value)
  const parsed = typeof value === 'string' ? parseJson(value) : value
  return typeof parsed === 'object' && (type !== 'array' || Array.isArray(parsed)) ? parsed : wrong()
}

/** Checks a parameter against the types that its description declares, and converts it to them. */
export function validate(
  call: NodeCall,
  value: unknown,
  path: string,
  itemIndex: number,
  propertyAt: (path: string) => Property | undefined,
): unknown {
  const check: Check = (name, given, type, options) => {
    const result = call.library?.validateFieldType(name, given, type, options)
    if (result?.valid === false)
      throw call.failure(`${result.errorMessage} [item ${itemIndex}]`, {itemIndex, parameter: path})
    return result ? result.newValue : given
  }
  const [top = '', part] = path.split('.')
  const property = propertyAt(top)
  if (!property || property.ignoreValidationDuringExecution) return value
  if (property.type !== 'resourceMapper') {
    const own = propertyAt(path)
    return own ? checkFields(value, own, check) : value
  }
  if (part !== 'value' || path !== `${top}.value` || !isJsonObject(value)) return value

  const mapper = get(call.facts.node.parameters, top) as Mapper
  const {mode, showTypeConversionOptions: isChosen} = property.typeOptions?.resourceMapper ?? {}
  const converted = Object.entries(value).map(([name, given]) => {
    const column = mapper.schema?.find(({id}) => id === name)
    if (mode === 'add' && column?.required && column.type !== 'boolean' && (given === undefined || given === null)) {
      throw call.failure(`The value "${name}" is required but not set [item ${itemIndex}]`, {
        itemIndex,
        parameter: path,
      })
    }
    const strict = isChosen && !mapper.attemptToConvertTypes
    const options = {valueOptions: column?.options, strict, parseStrings: isChosen && mapper.convertFieldsToString}
    return [name, column?.type ? check(name, given, column.type, options) : given]
  })
  return Object.fromEntries(converted)
}

type Check = (name: string, value: unknown, type: string, options?: object) => unknown

/** Converts in place, which is safe on the copy that each read makes. */
function checkFields(value: unknown, property: Property, check: Check): unknown {
  if (property.ignoreValidationDuringExecution) return value
  if (property.validateType) return check(property.name, value, property.validateType, {valueOptions: property.options})
  const within = (entries: unknown, fields: readonly Property[]): void => {
    for (const entry of [entries].flat().filter(isJsonObject) as Loose[]) {
      for (const field of fields) {
        if (field.validateType && field.name in entry) entry[field.name] = checkFields(entry[field.name], field, check)
      }
    }
  }
  if (property.type === 'collection') within(value, fieldsOf(property))
  if (property.type === 'fixedCollection')
    for (const {name, values} of groupsOf(property)) within(get(value, [name]), values)
  return value
}
