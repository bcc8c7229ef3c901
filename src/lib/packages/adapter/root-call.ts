import {NodeOperationError} from '../../engine/errors.js'
import type {Pause} from '../../engine/host.js'
import type {Raise} from '../../engine/lanes.js'
import type {NodeContext} from '../../engine/node-type.js'
import type {SubNodeResult} from '../../engine/sub-nodes.js'
import {type Tool, toolText} from '../../engine/tool.js'
import {inline} from '../../nodes/sub-workflows/execute-workflow.js'
import {offerOf} from '../../nodes/tools/offered-tools.js'
import {digestOf} from '../../support/digest.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {ToolCall} from '../../workflow/items.js'
import {modelNamedIn} from '../../workflow/tokens.js'
import type {Handlers} from '../call-channel.js'
import type {
  Standing,
  SubNodeFacts,
  SubNodeRun,
  SubNodeServices,
  ToolFacts,
  WorkflowCall,
  WorkflowResult,
} from '../protocol.js'
import type {HostedCall} from './hosted-call.js'
import {LastAnswers} from './last-answers.js'
import {WindingDown} from './winding-down.js'

/** Serves one call of a hosted node with the nodes beneath it. */
export class RootCall {
  hasRunTools = false
  private readonly models = new Map<string, string | undefined>()
  private readonly abandoned = new AbortController()
  private readonly lastAnswers = new LastAnswers()
  private readonly windingDown = new WindingDown(() => this.abandoned.abort())

  constructor(
    private readonly context: NodeContext<unknown>,
    private readonly hostedCall: HostedCall,
  ) {}

  /** Set once a tool or a sub-workflow waits. The call is given up then, and made again after the wait. */
  get pause(): Pause | undefined {
    return this.windingDown.pause
  }

  /** Gives nothing if the call was given up. */
  async run<T>(call: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const {host} = this.context
    const abandon = (): void => this.abandoned.abort(host.signal.reason)
    host.signal.throwIfAborted()
    host.signal.addEventListener('abort', abandon)
    try {
      return await call(this.abandoned.signal)
    } catch (error) {
      if (this.pause) return undefined
      if (!host.isStopped) this.retractLastAnswers()
      throw error
    } finally {
      host.signal.removeEventListener('abort', abandon)
    }
  }

  get services(): Handlers<SubNodeServices> {
    const {lastAnswers} = this
    return {
      describeSubNode: (name) => this.describeSubNode(name),
      describeTool: (name) => this.describeTool(name),
      runTool: ({node, standing, ...call}) =>
        lastAnswers.follow(standing, () => this.runTool(node, {...call, style: 'function'}, standing)),
      runWorkflow: (call) => lastAnswers.follow(call.standing, () => this.runWorkflow(call)),
      noteRun: (run) => this.note(run),
      performInLane: async (call, host) => {
        let isMade = false
        const make = (raise: Raise): Promise<string> => {
          isMade = true
          return host.call('make', undefined, {raise})
        }
        const perform = (): Promise<string> =>
          lastAnswers.follow(call, () => this.context.effects.lanes.perform(call, make))
        // A slow model must not keep a person from answering, and is simply asked again.
        const result = await (call.isAnswer && !this.pause ? perform() : this.windingDown.finishing(perform))
        return isMade ? undefined : result
      },
    }
  }

  private async describeSubNode(name: string): Promise<SubNodeFacts> {
    const {node, type} = this.context.subNodes.find(name)
    if (!type) throw new NodeOperationError(`The node type ${node.type} is not available`)
    const facts = await this.hostedCall.factsForSubNode(node, this.context.host)
    this.models.set(name, modelNamedIn(facts.parameters[0]))
    return {...facts, isBuiltIn: !type.isHosted}
  }

  private async describeTool(name: string): Promise<ToolFacts> {
    const {node, tool} = this.toolNamed(name)
    const offer = offerOf(node, tool)
    return {
      name: offer.name,
      description: `${await this.context.evaluate(offer.description, 0)}`,
      inputSchema: offer.inputSchema,
      parameters: node.parameters,
      isApproval: tool.isApproval === true,
    }
  }

  private async runTool(name: string, toolCall: ToolCall, {isWithinEffect}: Standing): Promise<string> {
    const {items, subNodes} = this.context
    const {node, tool} = this.toolNamed(name)
    const item = {json: toolCall.arguments, binary: items[toolCall.itemIndex]?.binary}
    this.hasRunTools = true
    const result = await subNodes.run({node: name, kind: 'ai_tool', items: [item], toolCall})
    return result.status === 'waiting'
      ? this.windingDown.begin(result.pause, isWithinEffect)
      : textOf(result, node, tool)
  }

  private async runWorkflow({id, code, items, awaited, isKeyed, standing}: WorkflowCall): Promise<WorkflowResult> {
    const request = {workflow: id ? {id: `${id}`} : inline(code), items: JSON.parse(items), awaited, isOneOfMany: true}
    const result = await this.context.effects.runChild(0, request, isKeyed ? digestOf(id, code, items) : undefined)
    const {executionId} = result.link
    if (result.status === 'waiting') return this.windingDown.begin({for: 'children'}, standing.isWithinEffect)
    if (result.status !== 'error') return {executionId, data: result.status === 'success' ? result.outputs : []}
    throw new NodeOperationError(result.error.message, {description: `It failed in execution ${executionId}.`})
  }

  private note({node, kind, itemIndex, executionTime, input, output, error, recurs}: SubNodeRun): void {
    const {subNodes, host} = this.context
    const run = {
      startTime: host.clock.now() - executionTime,
      executionTime,
      executionStatus: error ? 'error' : 'success',
      inputOverride: input ? {[kind]: JSON.parse(input)} : {},
      data: output ? {[kind]: JSON.parse(output)} : {},
      error,
      metadata: kind === 'ai_languageModel' ? {model: this.models.get(node)} : undefined,
    } as const
    subNodes.note(node, run, recurs)
    if (error) this.lastAnswers.note(itemIndex, {hasFailed: true})
    else if (kind === 'ai_languageModel' && recurs) this.lastAnswers.note(itemIndex, {model: node})
  }

  private retractLastAnswers(): void {
    const {effects, subNodes} = this.context
    for (const {itemIndex, model} of this.lastAnswers.suspects()) {
      effects.lanes.retractLast(itemIndex)
      if (model) subNodes.expectAgain(model)
    }
  }

  private toolNamed(name: string): {node: WorkflowNode; tool: Tool} {
    const {node, type} = this.context.subNodes.find(name)
    if (type?.tool) return {node, tool: type.tool}
    throw new NodeOperationError(`The node type ${node.type} is not available as a tool`)
  }
}

/** As in n8n, only a tool that was made to be one tells the model why it failed. */
function textOf(result: Exclude<SubNodeResult, {status: 'waiting'}>, node: WorkflowNode, tool: Tool): string {
  const error = result.status === 'error' ? result.error : tool.answer && result.items[0]?.error
  if (error) return tool.answer ? `There was an error: "${error.message}"` : ''
  return toolText(result.status === 'success' ? result.items : [], tool.answer?.(node) ?? 'response')
}
