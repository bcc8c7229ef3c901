import {ARRAYS} from './arrays.js'
import {DATES} from './dates.js'
import {OBJECTS} from './objects.js'
import {BOOLEANS, NUMBERS} from './scalars.js'
import {ExtensionError, type Extensions, isDateTime} from './shared.js'
import {STRINGS} from './strings.js'

const OF_NOTHING: Extensions<null | undefined> = {isEmpty: () => true, isNotEmpty: () => false}

function isIsoInstant(text: string): boolean {
  return text.length === 24 && /^\d{4}-.*Z$/.test(text) && new Date(text).toJSON() === text
}

function extensionsOf(value: unknown, name: string): Extensions<never> {
  if (value === undefined || value === null) return OF_NOTHING
  if (typeof value === 'string') return isIsoInstant(value) && !name.startsWith('toDate') ? DATES : STRINGS
  if (typeof value === 'number') return NUMBERS
  if (typeof value === 'boolean') return BOOLEANS
  if (Array.isArray(value)) return ARRAYS
  if (value instanceof Date || isDateTime(value)) return DATES
  return typeof value === 'object' ? OBJECTS : {}
}

/** `value.name(...args)`, where n8n's extension for the value's type comes before a method of the value's own. */
export function extend(value: unknown, name: string, args: unknown[]): unknown {
  const extension = extensionsOf(value, name)[name]
  if (extension) return extension(value as never, ...(args as never[]))
  const own = (value as Record<string, unknown> | null | undefined)?.[name]
  if (typeof own === 'function') return Reflect.apply(own, value, args)
  const type = value == null ? String(value) : Array.isArray(value) ? 'array' : typeof value
  throw new ExtensionError(`${name}() can't be used on ${type} value`)
}
