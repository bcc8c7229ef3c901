import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type Json, parseJson} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {anything} from '../shared/parameters.js'

const definition = z.object({defineForm: z.enum(['fields', 'json']).default('fields')})
const listedFields = z.object({formFields: z.object({values: z.array(z.unknown()).default([])}).prefault({})})
const writtenFields = z.object({jsonOutput: anything()})

/** Reads a part of a node's parameters. Exports keep the values of hidden ones, which must not be evaluated. */
export type Read = <T>(schema: z.ZodType<T>) => T

export function readerOf(node: WorkflowNode, parameters: unknown): Read {
  return (schema) => {
    const result = schema.safeParse(parameters)
    if (result.success) return result.data
    throw new NodeOperationError(`Node "${node.name}" is set up wrongly: ${z.prettifyError(result.error)}`)
  }
}

/** The fields of a node that has Define Form, as plain JSON, whatever expressions gave. */
export function definedFields(read: Read): Json[] {
  if (read(definition).defineForm === 'fields') return JSON.parse(JSON.stringify(read(listedFields).formFields.values))
  const {jsonOutput} = read(writtenFields)
  const fields = parseJson(typeof jsonOutput === 'string' ? jsonOutput : JSON.stringify(jsonOutput))
  if (!Array.isArray(fields) || !fields.every(isJsonObject)) {
    throw new NodeOperationError('The form must be defined as a JSON list of fields', {parameter: 'jsonOutput'})
  }
  return fields.map(({fieldOptions, ...field}) => ({
    multipleFiles: false,
    ...field,
    fieldOptions: choicesIn(fieldOptions),
  }))
}

/** In JSON, choices may also be a plain list. */
function choicesIn(given: Json | undefined): Json {
  if (!Array.isArray(given)) return given ?? {}
  return {values: given.map((option) => (isJsonObject(option) ? option : {option}))}
}
