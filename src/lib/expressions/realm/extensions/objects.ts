import {ask} from '../bridge.js'
import {compactFields, ExtensionError, type Extensions, type Fields, nothing} from './shared.js'

/** What lists and objects have in common. */
export const COLLECTIONS: Extensions<object> = {
  isEmpty: (value) => Object.keys(value).length === 0,
  isNotEmpty: (value) => Object.keys(value).length > 0,
  toJsonString: (value) => JSON.stringify(value),
  toBoolean: nothing,
  toInt: nothing,
  toFloat: nothing,
  toDateTime: nothing,
}

function fieldsContaining(fields: Fields, text: unknown, method: string, keep: boolean): Fields {
  if (typeof text !== 'string' || text === '') throw new ExtensionError(`${method}(): expected non-empty string arg`)
  const contains = (value: unknown): boolean => typeof value === 'string' && value.includes(text)
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => contains(value) === keep))
}

export const OBJECTS: Extensions<Fields> = {
  ...COLLECTIONS,
  compact: compactFields,
  hasField: (fields, name: string) => name in fields,
  keys: Object.keys,
  values: Object.values,
  keepFieldsContaining: (fields, text: unknown) => fieldsContaining(fields, text, 'keepFieldsContaining', true),
  removeFieldsContaining: (fields, text: unknown) => fieldsContaining(fields, text, 'removeFieldsContaining', false),
  removeField(fields, name: string) {
    const {[name]: _removed, ...rest} = fields
    return rest
  },
  urlEncode: (fields) =>
    ask(
      'printQuery',
      Object.entries(fields).map(([key, value]) => [key, String(value)]),
    ),
}
