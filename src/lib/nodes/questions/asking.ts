import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {isJsonObject, type Json, parseJson} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Question} from '../../workflow/question.js'
import {formOf} from '../forms/form.js'
import {html} from '../forms/markup.js'
import {anything, text} from '../shared/parameters.js'
import {endOfLimit, timeLimit} from '../shared/time-limit.js'

// Every node that has Send and Wait for Response names its parameters alike. Exports keep the values of hidden
// parameters, so each kind of question reads only its own.

/** An expression may give a message that is an object. */
const message = anything().transform((value) => (isJsonObject(value) ? JSON.stringify(value) : `${value ?? ''}`))

const common = z.object({
  message,
  responseType: z.enum(['approval', 'freeText', 'customForm']).default('approval'),
  options: z.object({limitWaitTime: z.object({values: timeLimit.optional()}).prefault({})}).prefault({}),
})

const buttons = z.object({approvalType: text('single'), approveLabel: text(), disapproveLabel: text()})
const approval = z.object({approvalOptions: z.object({values: buttons.prefault({})}).prefault({})})

const page = z.object({
  options: z
    .object({
      messageButtonLabel: text(),
      responseFormTitle: text(),
      responseFormDescription: text(),
      responseFormButtonLabel: text(),
      responseFormCustomCss: text(),
    })
    .prefault({}),
})

const definition = z.object({defineForm: z.enum(['fields', 'json']).default('fields')})
const listedFields = z.object({formFields: z.object({values: z.array(z.unknown()).default([])}).prefault({})})
const writtenFields = z.object({jsonOutput: anything()})

const TEXT_FIELD = {fieldType: 'textarea', fieldLabel: 'Response', requiredField: true}

/** A question, and what its node returns once the message has gone out. */
export interface Asking {
  readonly question: Question
  readonly waiting: NodeResult
}

/** Reads the question from the first item's parameters. Call it before sending: it throws if nobody could answer. */
export function prepareAsking({node, items, parameters, host}: NodeContext<unknown>): Asking {
  const given = parameters.forItem(0)
  const read: Read = (schema) => {
    const result = schema.safeParse(given)
    if (result.success) return result.data
    throw new NodeOperationError(`Node "${node.name}" is set up wrongly: ${z.prettifyError(result.error)}`)
  }
  const question = questionOf(node, read)
  const limit = read(common).options.limitWaitTime.values
  const till = limit && endOfLimit(limit, host.clock.now(), host.execution.timezone)
  return {question, waiting: {outputs: [items], pause: {for: 'answer', till}, metadata: {question}}}
}

type Read = <T>(schema: z.ZodType<T>) => T

function questionOf(node: WorkflowNode, read: Read): Question {
  const {message: written, responseType} = read(common)
  // As in n8n, these two spellings of a line break count as one.
  const message = written.trim().replace(/\\n|<br>/g, '\n')
  if (responseType === 'approval') {
    const {approvalType, approveLabel, disapproveLabel} = read(approval).approvalOptions.values
    const declineLabel = approvalType === 'double' ? disapproveLabel || 'Decline' : undefined
    return {kind: 'approval', message, approveLabel: approveLabel || 'Approve', declineLabel}
  }
  const {options} = read(page)
  const form = {
    formTitle: options.responseFormTitle || 'Your response',
    formDescription: options.responseFormDescription || html`${message}`.source,
    formFields: {values: responseType === 'freeText' ? [TEXT_FIELD] : fieldsOf(read)},
    options: {buttonLabel: options.responseFormButtonLabel, customCss: options.responseFormCustomCss},
  }
  // Throws for a field that no page could show.
  formOf(node, form)
  const linkLabel = options.messageButtonLabel || 'Respond'
  return {kind: responseType === 'freeText' ? 'text' : 'form', message, linkLabel, form}
}

/** As plain JSON, whatever expressions gave. */
function fieldsOf(read: Read): Json[] {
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
