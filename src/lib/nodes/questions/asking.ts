import {z} from 'zod'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {isJsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Question} from '../../workflow/question.js'
import {definedFields, type Read, readerOf} from '../forms/defined-fields.js'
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

const TEXT_FIELD = {fieldType: 'textarea', fieldLabel: 'Response', requiredField: true}

/** A question, and what its node returns once the message has gone out. */
export interface Asking {
  readonly question: Question
  readonly waiting: NodeResult
}

/** Reads the question from the first item's parameters. Call it before sending: it throws if nobody could answer. */
export function prepareAsking({node, items, parameters, host}: NodeContext<unknown>): Asking {
  const read = readerOf(node, parameters.forItem(0))
  const question = questionOf(node, read)
  const limit = read(common).options.limitWaitTime.values
  const till = limit && endOfLimit(limit, host.clock.now(), host.execution.timezone)
  return {question, waiting: {outputs: [items], pause: {for: 'answer', till}, metadata: {question}}}
}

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
    formFields: {values: responseType === 'freeText' ? [TEXT_FIELD] : definedFields(read)},
    options: {buttonLabel: options.responseFormButtonLabel, customCss: options.responseFormCustomCss},
  }
  // Throws for a field that no page could show.
  formOf(node, form)
  const linkLabel = options.messageButtonLabel || 'Respond'
  return {kind: responseType === 'freeText' ? 'text' : 'form', message, linkLabel, form}
}
