import {isJsonObject} from '../../support/json.js'
import type {WorkflowDefinition, WorkflowNode} from '../../workflow/definition.js'
import type {Graph} from '../../workflow/graph.js'

// Which of a workflow's nodes make up a form of several pages.

export const FORM_NODE = 'n8n-nodes-base.form'

export const isFormTrigger = ({type}: WorkflowNode): boolean => type === 'n8n-nodes-base.formTrigger'
export const isFormNode = ({type}: WorkflowNode): boolean => type === FORM_NODE
export const isEnding = (node: WorkflowNode): boolean => isFormNode(node) && node.parameters.operation === 'completion'

const isFormWait = ({type, parameters}: WorkflowNode): boolean =>
  type === 'n8n-nodes-base.wait' && parameters.resume === 'form'

export const waitsOnForm = (node: WorkflowNode): boolean => isFormWait(node) || (isFormNode(node) && !isEnding(node))

/** A Wait with a suffix has an address of its own, and is for whoever is given that. */
export function isPage(node: WorkflowNode): boolean {
  const {options} = node.parameters
  return waitsOnForm(node) && !(isFormWait(node) && isJsonObject(options) && options.webhookSuffix)
}

/** Whether the sender of this node's form is taken on to whatever comes next, rather than answered as the node says. */
export function leadsOn(node: WorkflowNode, {nodes}: WorkflowDefinition, graph: Graph): boolean {
  if (isFormNode(node)) return true
  const ancestors = isPage(node) ? graph.ancestorsOf(node.name) : undefined
  const triggers = nodes.filter((each) => isFormTrigger(each) && (each.name === node.name || ancestors?.has(each.name)))
  return triggers.some((trigger) => {
    const reached = graph.reachableFrom(trigger.name)
    const later = nodes.filter(({name, disabled}) => reached.has(name) && !disabled)
    if (later.some(isFormNode)) return true
    // A workflow that hands out a Wait's address, to an approver say, has chosen who is to answer there.
    return later.some(isPage) && trigger.parameters.responseMode !== 'responseNode' && !nodes.some(readsResumeUrl)
  })
}

function readsResumeUrl({parameters, type}: WorkflowNode): boolean {
  return type !== 'n8n-nodes-base.stickyNote' && /resume(Form)?Url/.test(JSON.stringify(parameters))
}
