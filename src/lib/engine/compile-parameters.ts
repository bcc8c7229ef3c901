import type {ZodArray, ZodDefault, ZodObject, ZodType} from 'zod'
import type {Evaluated} from '../expressions/evaluate.js'
import {compileTemplate, isExpression, type Template} from '../expressions/template.js'
import {isJsonObject, type JsonObject, setOwn} from '../support/json.js'
import {locate, NodeOperationError} from './errors.js'

/** Gives one part of a node's parameters for one item. */
type Reader = (evaluated: Evaluated, itemIndex: number) => unknown
type Path = readonly (string | number)[]

interface Field {
  readonly key: string
  readonly read: Reader
}

/** A node's parameters, taken apart once so that each item pays only for the parts that hold expressions. */
export interface CompiledParameters {
  readonly templates: readonly Template[]
  /** `evaluated` holds the values of `templates`. Without templates, the result is the same object every time. */
  readonly read: Reader
}

export function compileParameters(
  parameters: JsonObject,
  verbatim: readonly string[] = [],
  schema?: ZodType,
): CompiledParameters {
  const compiler = new ParameterCompiler(verbatim)
  const read = compiler.compile(parameters, schema, [])
  return {templates: compiler.templates, read}
}

/** Walks the parameters and their schema side by side. */
class ParameterCompiler {
  readonly templates: Template[] = []

  constructor(private readonly verbatim: readonly string[]) {}

  compile(value: unknown, schema: ZodType | undefined, path: Path): Reader {
    const isDynamic = this.holdsExpression(value, path)
    const inner = value === undefined ? schema : unwrap(schema)
    if (isJsonObject(value) && isPlain(inner, 'object')) return this.object(value, inner as ZodObject, path, isDynamic)
    if (Array.isArray(value) && isPlain(inner, 'array')) return this.list(value, inner as ZodArray, path, isDynamic)
    if (!isDynamic) return once(() => validate(value, schema, path))

    const read = this.unchecked(value, path)
    if (!schema || inner?.type === 'unknown') return read
    return (evaluated, itemIndex) => validate(read(evaluated, itemIndex), schema, path, itemIndex)
  }

  private unchecked(value: unknown, path: Path): Reader {
    if (Array.isArray(value)) return this.list(value, undefined, path, true)
    if (isJsonObject(value)) return this.object(value, undefined, path, true)
    const templateIndex = this.templates.push(compileTemplate(value as string)) - 1
    const isNested = path.length > 1 && typeof path.at(-1) === 'string'
    return (evaluated, itemIndex) => {
      try {
        const result = evaluated.get(templateIndex, itemIndex)
        // As in n8n, a date becomes text when it is a field of another parameter.
        return isNested && isDateTime(result) ? result.toString() : result
      } catch (error) {
        throw locate(error, {itemIndex, parameter: path.join('.')})
      }
    }
  }

  private list(values: unknown[], schema: ZodArray | undefined, path: Path, isDynamic: boolean): Reader {
    const readers = values.map((value, index) => this.compile(value, schema?.element as ZodType, [...path, index]))
    const read: Reader = (evaluated, itemIndex) => readers.map((reader) => reader(evaluated, itemIndex))
    return isDynamic ? read : once(read)
  }

  private object(values: JsonObject, schema: ZodObject | undefined, path: Path, isDynamic: boolean): Reader {
    const shape: Record<string, ZodType> = schema?.shape ?? {}
    const keepsOtherKeys = !schema || schema.def.catchall !== undefined
    const constants: Record<string, unknown> = {}
    const varying: Field[] = []
    const faulty: Field[] = []
    for (const key of new Set([...Object.keys(shape), ...(keepsOtherKeys ? Object.keys(values) : [])])) {
      const value = Object.hasOwn(values, key) ? values[key] : undefined
      const fieldSchema = Object.hasOwn(shape, key) ? shape[key] : (schema?.def.catchall as ZodType | undefined)
      const read = this.compile(value, fieldSchema, [...path, key])
      const varies = this.holdsExpression(value, [...path, key])
      const constant = varies ? undefined : attempt(read)
      if (!constant) (varies ? varying : faulty).push({key, read})
      if (!constant || constant.value !== undefined) setOwn(constants, key, constant?.value)
    }

    const read = objectReader(constants, varying, faulty)
    if (!isDynamic) return once(read)
    return keepsOtherKeys || faulty.length > 0 ? read : literalReader(constants, varying, read)
  }

  private holdsExpression(value: unknown, path: Path): boolean {
    const name = `${path.filter((step) => typeof step === 'string').join('.')}.`
    if (this.verbatim.some((kept) => name.startsWith(`${kept}.`))) return false
    if (Array.isArray(value)) return value.some((entry) => this.holdsExpression(entry, path))
    if (!isJsonObject(value)) return isExpression(value)
    return Object.keys(value).some((key) => this.holdsExpression(value[key], [...path, key]))
  }
}

/** Stands in for the values of parameters that have no expressions. */
export const NOTHING_EVALUATED: Evaluated = {get: () => undefined}

/** Exports keep the values of hidden parameters, so a fault in a field is raised only when the node reads it. */
function objectReader(constants: Record<string, unknown>, varying: readonly Field[], faulty: readonly Field[]): Reader {
  return (evaluated, itemIndex) => {
    const result = {...constants}
    for (const field of varying) {
      try {
        result[field.key] = field.read(evaluated, itemIndex)
      } catch {
        readLater(result, field, evaluated, itemIndex)
      }
    }
    for (const field of faulty) readLater(result, field, evaluated, itemIndex)
    return result
  }
}

/**
 * Builds the object as one literal, and leaves it to `careful` only when a field fails. Filling in a copy meets every
 * node's shapes, which is many times slower, and this runs for each item. The keys must be a schema's, never a workflow's.
 */
function literalReader(constants: Record<string, unknown>, varying: readonly Field[], careful: Reader): Reader {
  const fields = Object.keys(constants).map((key) => {
    const [name, at] = [JSON.stringify(key), varying.findIndex((field) => field.key === key)]
    return `${name}: ${at < 0 ? `constants[${name}]` : `varying[${at}].read(evaluated, item)`}`
  })
  const body = `try { return {${fields.join()}} } catch { return careful(evaluated, item) }`
  return new Function('constants', 'varying', 'careful', `return (evaluated, item) => { ${body} }`)(
    constants,
    varying,
    careful,
  )
}

function readLater(parameters: object, {key, read}: Field, evaluated: Evaluated, itemIndex: number): void {
  Object.defineProperty(parameters, key, {enumerable: true, get: () => read(evaluated, itemIndex)})
}

function once(read: Reader): Reader {
  const constant = attempt(read)
  return constant ? () => constant.value : read
}

function attempt(read: Reader): {value: unknown} | undefined {
  try {
    return {value: read(NOTHING_EVALUATED, 0)}
  } catch {
    // The reader is kept, and raises the error again if the node ever asks.
    return undefined
  }
}

function validate(value: unknown, schema: ZodType | undefined, path: Path, itemIndex?: number): unknown {
  if (!schema) return value
  const result = schema.safeParse(value)
  if (result.success) return result.data
  const [issue] = result.error.issues
  const parameter = [...path, ...(issue?.path ?? [])].join('.')
  throw new NodeOperationError(`The parameter '${parameter}' is not valid: ${issue?.message}`, {itemIndex, parameter})
}

/** The schema that applies to a value that is present. */
function unwrap(schema: ZodType | undefined): ZodType | undefined {
  const isWrapper = isPlain(schema, 'default') || isPlain(schema, 'prefault') || isPlain(schema, 'optional')
  return isWrapper ? unwrap((schema as ZodDefault).unwrap() as ZodType) : schema
}

/** A refinement needs the whole value, so a schema that has one cannot be taken apart. */
function isPlain(schema: ZodType | undefined, type: ZodType['type']): boolean {
  return schema?.type === type && !schema.def.checks?.length
}

function isDateTime(value: unknown): value is object {
  return isJsonObject(value) && value.isLuxonDateTime === true && typeof value.toISO === 'function'
}
