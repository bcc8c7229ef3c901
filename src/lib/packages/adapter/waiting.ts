import {type AnswerLink, answerLinkOf} from '../../engine/answer-links.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {Described} from './described.js'

/** Options with which the vendor calls back in the person's stead, at an address of n8n's that baton does not have. */
const VENDOR_CALLBACKS = {captureResponder: 'Capture Who Responded', chatApproval: 'Approve Within Chat'}

const asksPerson = ({node}: Described): boolean => node.parameters.operation === 'sendAndWait'

export function unsupportedWaits(described: Described): string[] {
  const {node} = described
  if (node.parameters.operation === 'dispatchAndWait') return ['the operation Dispatch and Wait for Completion']
  if (!asksPerson(described)) return []
  return Object.entries(VENDOR_CALLBACKS).flatMap(([name, label]) =>
    node.parameters[name] ? `the option ${label}` : [],
  )
}

/** What a node that asks a person is given, and its result once it has sent its message and asked to wait. */
export interface HostedAsking {
  readonly answerLink: AnswerLink
  readonly waiting: NodeResult
}

/** The package only sends the message. The question, its pages and its time limit are baton's. */
export async function askingOf(context: NodeContext<unknown>, described: Described): Promise<HostedAsking | undefined> {
  if (!asksPerson(described)) return undefined
  const {prepareAsking} = await import('../../nodes/questions/asking.js')
  const {question, waiting} = prepareAsking(context)
  const links = answerLinkOf(context.scope)
  // Packages ask for the link to a form as they do for an approving one.
  return {waiting, answerLink: question.kind === 'approval' ? links : {...links, approve: links.page}}
}
