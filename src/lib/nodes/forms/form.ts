import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {flag, listOf, text} from '../shared/parameters.js'
import type {AccessRules} from '../webhook/access.js'
import {isFormTrigger} from './sequence.js'

const FIELD_TYPES = [
  ...(['text', 'textarea', 'email', 'password', 'number', 'date', 'file'] as const),
  ...(['dropdown', 'radio', 'checkbox', 'hiddenField', 'html'] as const),
]

const fieldSchema = z.object({
  fieldType: z.enum(FIELD_TYPES).default('text'),
  fieldLabel: text(),
  fieldName: text(),
  elementName: text(),
  requiredField: flag(false),
  placeholder: text(),
  defaultValue: text(),
  fieldValue: text(),
  html: text(),
  fieldOptions: z.object({values: listOf({option: text()})}).prefault({}),
  multiselect: flag(false),
  limitSelection: z.enum(['exact', 'range', 'unlimited']).default('unlimited'),
  numberOfSelections: z.coerce.number().default(1),
  minSelections: z.coerce.number().default(0),
  maxSelections: z.coerce.number().default(1),
  multipleFiles: flag(true),
  acceptFileTypes: text(),
  formatDate: text(),
})

const authentication = z.enum(['none', 'basicAuth']).optional()

/** What a Form Trigger and a Wait for a form have in common. */
const schema = z.object({
  authentication,
  incomingAuthentication: authentication,
  formTitle: text(),
  formDescription: text(),
  formFields: z.object({values: z.array(fieldSchema).default([])}).prefault({}),
  responseMode: z.enum(['onReceived', 'lastNode', 'responseNode']).default('onReceived'),
  options: z
    .object({
      ipWhitelist: text(),
      ignoreBots: flag(false),
      showHeaders: flag(false),
      buttonLabel: text(),
      customCss: text(),
      formSubmittedText: text(),
      useWorkflowTimezone: z.coerce.boolean().optional(),
      respondWithOptions: z
        .object({
          values: z.object({respondWith: text('text'), formSubmittedText: text(), redirectUrl: text()}).prefault({}),
        })
        .prefault({}),
    })
    .prefault({}),
})

export const DEFAULT_THANKS = 'Your answers have been received.'

/** The name in a post of the field at a position, as in n8n. */
export const fieldId = (position: number): string => `field-${position}`

export interface Field {
  /** Its name in a post. */
  readonly id: string
  /** What it asks, as its author wrote that: an expression may give another label each time. */
  readonly identity: string
  /** Its name in the item. */
  readonly key: string
  readonly label: string
  readonly type: (typeof FIELD_TYPES)[number]
  readonly isRequired: boolean
  readonly placeholder: string
  /** What it starts out with. For the type `html`, the markup. */
  readonly preset: string
  readonly choices: readonly string[]
  /** How many boxes may be ticked. */
  readonly selections: {readonly min: number; readonly max: number}
  /** A Luxon format, which only older exports have. */
  readonly dateFormat: string
  readonly takesManyFiles: boolean
  /** Extensions and media types, as in HTML's `accept`. */
  readonly accepts: readonly string[]
}

export interface Form extends Omit<AccessRules, 'ignoreBots'> {
  readonly ignoresBots: boolean
  readonly title: string
  readonly description: string
  readonly fields: readonly Field[]
  readonly button: string
  readonly css: string
  readonly responseMode: z.output<typeof schema>['responseMode']
  readonly thanks: string
  readonly redirectUrl?: string
  readonly usesWorkflowTimezone: boolean
  readonly showsHeaders: boolean
}

/** The form that a node's parameters describe, whatever the node's version. */
export function formOf(node: WorkflowNode, parameters: JsonObject): Form {
  const {data, error} = schema.safeParse(parameters)
  if (!data) throw new NodeOperationError(`Node "${node.name}" is set up wrongly: ${z.prettifyError(error)}`)
  const {options} = data
  const {respondWith, formSubmittedText, redirectUrl} = options.respondWithOptions.values
  return {
    authentication: (isFormTrigger(node) ? data.authentication : data.incomingAuthentication) ?? 'none',
    ipWhitelist: options.ipWhitelist,
    ignoresBots: options.ignoreBots,
    title: data.formTitle,
    description: data.formDescription,
    fields: data.formFields.values.map((field, index) => fieldOf(field, index, node)),
    button: options.buttonLabel || 'Submit',
    css: options.customCss,
    responseMode: data.responseMode,
    thanks: formSubmittedText || options.formSubmittedText || DEFAULT_THANKS,
    redirectUrl: respondWith === 'redirect' && redirectUrl ? webAddress(redirectUrl.trim()) : undefined,
    usesWorkflowTimezone: options.useWorkflowTimezone ?? node.typeVersion > 2,
    showsHeaders: options.showHeaders,
  }
}

function fieldOf(given: z.output<typeof fieldSchema>, index: number, node: WorkflowNode): Field {
  const {
    typeVersion: version,
    parameters: {formFields},
  } = node
  const values = isJsonObject(formFields) ? formFields.values : undefined
  const written = Array.isArray(values) && isJsonObject(values[index]) ? values[index] : given
  const {fieldType, fieldLabel, fieldName} = given
  const isNamed = version >= 2.4 || fieldType === 'hiddenField'
  const isUnseen = fieldType === 'hiddenField' || fieldType === 'html'
  const limits = {
    exact: {min: given.numberOfSelections, max: given.numberOfSelections},
    range: {min: given.minSelections, max: given.maxSelections},
    unlimited: {min: 0, max: Number.POSITIVE_INFINITY},
  }
  return {
    id: fieldId(index),
    identity: JSON.stringify([fieldType, written.fieldLabel || '', written.fieldName || '', written.elementName || '']),
    key: fieldType === 'html' ? given.elementName : (isNamed && fieldName) || fieldLabel,
    label: fieldLabel || fieldName,
    type: fieldType === 'dropdown' && given.multiselect && version < 2.3 ? 'checkbox' : fieldType,
    isRequired: given.requiredField && !isUnseen,
    placeholder: given.placeholder,
    preset: fieldType === 'html' ? given.html : fieldType === 'hiddenField' ? given.fieldValue : given.defaultValue,
    choices: given.fieldOptions.values.map(({option}) => option).filter(Boolean),
    selections: limits[fieldType === 'checkbox' ? given.limitSelection : 'unlimited'],
    dateFormat: fieldType === 'date' ? given.formatDate : '',
    takesManyFiles: given.multipleFiles,
    accepts: given.acceptFileTypes
      .toLowerCase()
      .split(/[\s,]+/)
      .filter((kind) => kind && kind !== '*' && kind !== '*/*')
      .map((kind) => (kind.includes('/') ? kind : kind.replace(/^\*?\.?/, '.'))),
  }
}

/** Whatever an expression gave, the result cannot be a `javascript:` address. */
export function webAddress(address: string): string {
  return /^https?:\/\//i.test(address) ? address : `https://${address}`
}
