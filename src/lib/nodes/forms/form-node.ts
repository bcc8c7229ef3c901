import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {Graph} from '../../workflow/graph.js'
import {defineNode} from '../define-node.js'
import {flag, text} from '../shared/parameters.js'
import {endOfLimit, timeLimit} from '../shared/time-limit.js'
import {definedFields, type Read, readerOf} from './defined-fields.js'
import {endingOf} from './ending.js'
import {formOf} from './form.js'
import {receiveForm} from './receive.js'
import {FORM_NODE, isEnding, isFormNode, isFormTrigger} from './sequence.js'

const limitSwitch = z.object({limitWaitTime: flag(false)})
const look = z.object({
  options: z.object({formTitle: text(), formDescription: text(), buttonLabel: text(), customCss: text()}).prefault({}),
})

/** A further page of a form, or its ending. Either is worked out once, here, and kept for whichever main shows it. */
export const formNode = defineNode({
  type: FORM_NODE,
  versions: [1, 2.3, 2.4, 2.5],
  readsParametersOnce: true,
  verbatim: ['formFields.values.html'],
  resumable: {
    keepsParameters: true,
    endpoints: (node) =>
      (isEnding(node) ? ['GET'] : ['GET', 'POST']).map((method) => ({base: 'form', method, path: ''})),
    receive: receiveForm,
  },
  async run(context): Promise<NodeResult> {
    const {node, items, parameters, scope, host} = context
    const graph = new Graph(scope.workflow)
    const trigger = triggerBefore(context, graph)
    const read = readerOf(node, parameters.forItem(0))
    const {limitWaitTime} = read(limitSwitch)
    const till = limitWaitTime ? endOfLimit(read(timeLimit), host.clock.now(), host.execution.timezone) : undefined
    if (isEnding(node)) assertIsLast(context, graph)
    context.state().parameters = isEnding(node) ? endingOf(read, context, graph) : await pageOf(read, context, trigger)
    return {outputs: [items], pause: {for: 'call', till}}
  },
})

function triggerBefore({node, scope}: NodeContext<unknown>, graph: Graph): WorkflowNode {
  const ancestors = graph.ancestorsOf(node.name)
  const trigger = scope.workflow.nodes.find(
    (each) => isFormTrigger(each) && ancestors.has(each.name) && scope.runData[each.name],
  )
  if (trigger) return trigger
  throw new NodeOperationError('A Form node needs a Form Trigger before it, which has started the execution')
}

function assertIsLast({node, scope}: NodeContext<unknown>, graph: Graph): void {
  const reached = graph.reachableFrom(node.name)
  const later = scope.workflow.nodes.find(
    (each) => isFormNode(each) && each.name !== node.name && reached.has(each.name),
  )
  if (later) throw new NodeOperationError(`A form's ending must be its last Form node, but "${later.name}" follows`)
}

/** In the shape of a Form Trigger's parameters. What the page does not say itself, its trigger lends it. */
async function pageOf(read: Read, context: NodeContext<unknown>, trigger: WorkflowNode): Promise<JsonObject> {
  const {formTitle, formDescription, buttonLabel, customCss} = read(look).options
  const {parameters: lent, typeVersion, name} = trigger
  const lentOptions = isJsonObject(lent.options) ? lent.options : {}
  const borrow = async (value: Json | undefined): Promise<Json | undefined> =>
    typeof value === 'string' ? ((await context.evaluate(value, 0)) as Json) : value
  const values: Json[] = []
  for (const field of definedFields(read)) values.push(await withMarkup(field, context))
  const page = {
    formTitle: formTitle || `${(await borrow(lent.formTitle)) ?? ''}`,
    formDescription,
    formFields: {values},
    options: {
      buttonLabel: buttonLabel || `${(await borrow(lentOptions.buttonLabel)) ?? ''}`,
      customCss,
      useWorkflowTimezone: Boolean((await borrow(lentOptions.useWorkflowTimezone)) ?? typeVersion > 2),
    },
    query: context.scope.runData[name]?.[0]?.data?.main?.[0]?.[0]?.json.formQueryParameters ?? {},
  }
  // Throws for a field that no page could show.
  formOf(context.node, page)
  return page
}

/** Custom HTML may hold expressions without a leading `=`. */
async function withMarkup(field: Json, {node, evaluate}: NodeContext<unknown>): Promise<Json> {
  if (!isJsonObject(field) || field.fieldType !== 'html') return field
  const source = `${field.html ?? ''}`
  if (!writtenMarkup(node).includes(source)) return field
  return {...field, html: `${(await evaluate(source.replace(/^=?/, '='), 0)) ?? ''}`}
}

/** Only what the author wrote is evaluated. Fields that an expression gave may hold a visitor's text. */
function writtenMarkup({parameters: {formFields}}: WorkflowNode): unknown[] {
  const values = isJsonObject(formFields) ? formFields.values : undefined
  return Array.isArray(values) ? values.flatMap((field) => (isJsonObject(field) ? (field.html ?? []) : [])) : []
}
