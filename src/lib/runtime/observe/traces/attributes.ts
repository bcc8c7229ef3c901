// What spans say, under n8n's names. They hold ids, the names that an author gave, and counts: never an item's data.

import {type Attributes, type Span, SpanStatusCode} from '@opentelemetry/api'
import type {WorkflowNode} from '../../../workflow/definition.js'
import type {ExecutionMode, Item, ItemsByPort, NodeRun, RunError} from '../../../workflow/items.js'
import {tokensOf} from '../../../workflow/tokens.js'
import type {Version} from '../../workflows/versions.js'

const AGENT = /^@n8n\/n8n-nodes-langchain\.agent(Tool)?$/
const ERROR_CLASS = /^[A-Za-z]{0,50}(Error|Exception)$/
/** By the kind of connection on which a sub-node hangs. */
const OPERATIONS: Readonly<Record<string, string>> = {
  ai_languageModel: 'chat',
  ai_embedding: 'embeddings',
  ai_tool: 'execute_tool',
}

export interface TracedExecution {
  readonly id: string
  readonly mode: ExecutionMode
  readonly version: Version
  readonly retryOf: string | undefined
}

export function describeExecution(span: Span, execution: TracedExecution): void {
  const {version, mode, retryOf} = execution
  identify(span, execution)
  span
    .setAttribute('n8n.workflow.version_id', version.id)
    .setAttribute('n8n.workflow.node_count', version.definition.nodes.length)
    .setAttribute('n8n.execution.mode', mode)
    .setAttribute('n8n.execution.is_retry', mode === 'retry')
  if (retryOf) span.setAttribute('n8n.execution.retry_of', retryOf)
}

export function describeOutcome(span: Span, status: string, error: Pick<RunError, 'name'> | undefined): void {
  span.setAttribute('n8n.execution.status', status)
  if (status === 'error' || status === 'crashed') span.setAttribute('n8n.execution.error_type', fail(span, error))
  else span.setStatus({code: SpanStatusCode.OK})
}

export function describeNode(span: Span, node: WorkflowNode, execution: TracedExecution): void {
  identify(span, execution)
  span
    .setAttribute('n8n.node.id', node.id ?? node.name)
    .setAttribute('n8n.node.name', node.name)
    .setAttribute('n8n.node.type', node.type)
    .setAttribute('n8n.node.type_version', node.typeVersion)
  if (AGENT.test(node.type))
    span.setAttributes({'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': node.name})
}

export function describeInput(span: Span, inputs: readonly (readonly Item[] | null)[]): void {
  span.setAttribute('n8n.node.items.input', countOf(inputs))
}

export function describeRun(span: Span, node: string, run: NodeRun): void {
  const {data, error, inputOverride, metadata} = run
  span.setAttribute('n8n.node.items.output', countOf(data?.main ?? listsIn(data)))
  if (inputOverride) describeInput(span, listsIn(inputOverride))
  if (inputOverride || metadata?.tokenUsage) span.setAttributes(genAiAttributes(node, run))
  if (!error) return void span.setStatus({code: SpanStatusCode.OK})
  fail(span, error)
  if (/^\d{3}$/.test(error.httpCode ?? '')) span.setAttribute('http.response.status_code', Number(error.httpCode))
}

function identify(span: Span, {id, version}: TracedExecution): void {
  span
    .setAttribute('n8n.workflow.id', version.workflowId)
    .setAttribute('n8n.workflow.name', version.definition.name)
    .setAttribute('n8n.execution.id', id)
}

function genAiAttributes(node: string, run: NodeRun): Attributes {
  const [kind = 'ai_languageModel'] = Object.keys(run.inputOverride ?? {})
  const tokens = tokensOf(node, run)
  return {
    'gen_ai.operation.name': OPERATIONS[kind],
    'gen_ai.request.model': run.metadata?.model,
    'gen_ai.usage.input_tokens': tokens?.input,
    'gen_ai.usage.output_tokens': tokens?.output,
    ...(kind === 'ai_tool' && {'gen_ai.tool.name': node, 'gen_ai.agent.name': run.source[0]?.previousNode}),
  }
}

/** Only the class of an error is told, and given back. Its message and stack quote items, and Code can name it anything. */
function fail(span: Span, error: Pick<RunError, 'name'> | undefined): string {
  const type = error && ERROR_CLASS.test(error.name) ? error.name : 'Error'
  span.setStatus({code: SpanStatusCode.ERROR}).addEvent('exception', {'exception.type': type})
  return type
}

function listsIn(ports: ItemsByPort | undefined): (Item[] | null)[] {
  return Object.values(ports ?? {}).flatMap((lists) => lists ?? [])
}

function countOf(lists: readonly (readonly Item[] | null)[]): number {
  return lists.reduce((count, items) => count + (items?.length ?? 0), 0)
}
