import {answerLinkOf} from '../../engine/answer-links.js'
import type {ChatReply} from '../../engine/chat.js'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext, NodeResult, NodeType} from '../../engine/node-type.js'
import type {Scope} from '../../expressions/scope.js'
import type {ChatButton} from '../../workflow/chat-prompt.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import {defineNode} from '../define-node.js'
import type {Packages} from '../packages.js'
import {missing} from '../shared/parameters.js'
import {endOfLimit} from '../shared/time-limit.js'
import {remember} from './memory.js'
import {outputFor, typedItem} from './outputs.js'
import {asksForApproval, type Parameters, schema, withOperation} from './parameters.js'
import {CHAT_TRIGGER, responseNodesTrigger, tell, textOf, waitWith} from './saying.js'

type Context = NodeContext<Parameters>

const DESCRIPTION = 'Send a message into the chat'
const APPROVAL_MESSAGE = '=The agent wants to use {{ $tool.name }} with {{ JSON.stringify($tool.parameters ?? {}) }}.'

export const chat = (packages?: Packages): NodeType =>
  defineNode({
    type: '@n8n/n8n-nodes-langchain.chat',
    versions: [1, 1.1, 1.2, 1.3],
    parameters: schema,
    readsParametersOnce: true,
    translate: withOperation,
    // No URL takes a visitor's text, but an operator may give it.
    resumable: {
      endpoints: () => [],
      receive: () => Promise.reject(new NodeOperationError('The Chat node takes no calls')),
      itemFor: (node, json) => typedItem(node, {json: {action: 'sendMessage', ...json}}),
    },
    issues: (node) => missing(node, 'message'),
    run: (context) => (context.reply ? takeReply(context, context.reply, packages) : speak(context, packages)),
  })

export const chatTool = (packages?: Packages): NodeType => ({
  ...chat(packages),
  type: '@n8n/n8n-nodes-langchain.chatTool',
  tool: {description: descriptionOf},
})

export const chatHitlTool = (packages?: Packages): NodeType => ({
  ...chat(packages),
  type: '@n8n/n8n-nodes-langchain.chatHitlTool',
  tool: {description: descriptionOf, isApproval: true},
  translate: ({parameters}) => ({
    ...parameters,
    message: parameters.message || APPROVAL_MESSAGE,
    operation: 'sendAndWait',
    responseType: 'approval',
  }),
  issues: undefined,
})

function descriptionOf({parameters: {descriptionType, toolDescription}}: WorkflowNode): string {
  return (descriptionType !== 'auto' && typeof toolDescription === 'string' && toolDescription.trim()) || DESCRIPTION
}

async function speak(context: Context, packages?: Packages): Promise<NodeResult> {
  assertChat(context.scope)
  const parameters = context.parameters.forItem(0)
  const text = textOf(parameters.message)
  // A question that cannot be put must not be remembered.
  const asking = parameters.operation === 'sendAndWait' ? ask(context, text) : undefined
  if (hasMemory(parameters)) await remember(context, {from: 'ai', text}, packages)
  const isRead = context.host.execution.mode === 'chat'
  return asking ?? (await tell(context, text)) ?? {outputs: [outputFor({kind: 'delivery', isRead}, context)]}
}

function assertChat({workflow, runData}: Scope): void {
  const trigger = responseNodesTrigger(workflow, runData)
  if (trigger?.parameters.public && trigger.parameters.mode === 'webhook') {
    throw new NodeOperationError('The Chat node does not work in an embedded chat; set the trigger to "Hosted Chat"')
  }
  if (trigger) return
  throw new NodeOperationError(
    workflow.nodes.some(({type, name}) => type === CHAT_TRIGGER && runData[name])
      ? 'The response mode of the Chat Trigger must be "Using Response Nodes"'
      : 'The Chat node works only in an execution that a Chat Trigger has started',
  )
}

function ask(context: Context, text: string): NodeResult {
  const {clock, execution} = context.host
  const parameters = context.parameters.forItem(0)
  const limit = parameters.options.limitWaitTime.values
  const till = limit && endOfLimit(limit, clock.now(), execution.timezone)
  if (!asksForApproval(parameters)) return waitWith(context, {text, awaits: 'text'}, {for: 'call', till})
  const [approve, decline] = buttonsOf(parameters, context.scope)
  const buttons = decline ? [approve, decline] : [approve]
  const prompt = {text, awaits: 'approval', buttons, blocksInput: parameters.blockUserInput} as const
  const waiting = waitWith(context, prompt, {for: 'answer', till})
  const question = {kind: 'approval', message: text, approveLabel: approve.text, declineLabel: decline?.text} as const
  return {...waiting, metadata: {...waiting.metadata, question}}
}

function buttonsOf({approvalOptions: {values}}: Parameters, scope: Scope): [approve: ChatButton, decline?: ChatButton] {
  const links = answerLinkOf(scope)
  const approve = {text: values.approveLabel, style: values.buttonApprovalStyle, approves: true, link: links.approve}
  const decline = {
    text: values.disapproveLabel,
    style: values.buttonDisapprovalStyle,
    approves: false,
    link: links.decline,
  }
  return values.approvalType === 'double' ? [approve, decline] : [approve]
}

async function takeReply(context: Context, reply: ChatReply, packages?: Packages): Promise<NodeResult> {
  if (reply.kind === 'text' && hasMemory(context.parameters.forItem(0))) {
    // What the memory did for the question must not be taken for what it is to do now.
    context.subNodes.beginRound()
    await context.effects.startOver()
    await remember(context, {from: 'user', text: `${reply.item.json.chatInput}`}, packages)
  }
  return {outputs: [outputFor(reply, context)]}
}

function hasMemory(parameters: Parameters): boolean {
  return parameters.options.memoryConnection && !asksForApproval(parameters)
}
