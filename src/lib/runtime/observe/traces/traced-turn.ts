import type {Span} from '@opentelemetry/api'
import type {TracingSettings} from '../../../config/tracing.js'
import type {TraceHeaders} from '../../../engine/host.js'
import type {Scope} from '../../../expressions/scope.js'
import type {StoredTrace} from '../../../store/execution-row.js'
import type {NodeRun} from '../../../workflow/items.js'
import type {Assignment} from '../../admission/launch.js'
import type {Observer} from '../events.js'
import {
  describeExecution,
  describeInput,
  describeNode,
  describeOutcome,
  describeRun,
  type TracedExecution,
} from './attributes.js'
import {headersFor} from './propagation.js'
import {idsOfTurn, type Spans} from './spans.js'

interface RunningNode {
  readonly name: string
  readonly span: Span
}

/** Observes one execution while this process holds it, and makes a span of that and of each node run. */
export class TracedTurn {
  readonly ids: StoredTrace
  private readonly execution: TracedExecution
  /** Unset once it has ended, and in a trace that is passed on but not recorded. */
  private span: Span | undefined
  /** A root, and then the sub-nodes that run within it. */
  private readonly running: RunningNode[] = []

  constructor(
    private readonly assignment: Assignment,
    first: StoredTrace,
    isFirst: boolean,
    private readonly spans: Spans,
    private readonly settings: TracingSettings,
  ) {
    const {id, epoch, mode, version, parent} = assignment
    this.ids = idsOfTurn(first, epoch, isFirst)
    this.execution = {id, mode, version, retryOf: parent?.relation === 'retry' ? parent.id : undefined}
    if (!first.isSampled) return
    this.span = spans.startTurn(this.ids, isFirst)
    describeExecution(this.span, this.execution)
  }

  /** For a request that the running node sends. */
  get headers(): TraceHeaders | undefined {
    const {spanId} = this.running.at(-1)?.span.spanContext() ?? this.ids
    return this.settings.injectsOutbound ? headersFor(this.ids, spanId) : undefined
  }

  readonly observe: Observer = (event) => {
    const {span} = this
    if (!span) return
    if (event.type === 'ended') this.end(span, event.status)
    else if (event.type === 'waiting') this.end(span, 'waiting')
    else if (event.type === 'let-go') this.letGo(span, event.isAbandoned)
    else if (!this.settings.hasNodeSpans) return
    else if (event.type === 'node-started') this.startNode(span, event.scope)
    else if (event.type === 'node') this.endNode(span, event.node, event.run)
  }

  /** A root is told of again after each of its sub-nodes, and its span goes on. */
  private startNode(turn: Span, {node, inputs}: Scope): void {
    const {graph} = this.assignment.version.plan
    this.endAbove(this.running.findLastIndex(({name}) => name === node.name || graph.allBeneath(name).has(node.name)))
    const above = this.running.at(-1)
    if (above?.name === node.name) return
    const span = this.spans.startNode(above?.span ?? turn)
    describeNode(span, node, this.execution)
    describeInput(span, inputs)
    this.running.push({name: node.name, span})
  }

  private endNode(turn: Span, name: string, run: NodeRun): void {
    const depth = this.running.findLastIndex((each) => each.name === name)
    if (depth < 0) {
      this.recordFinished(turn, name, run)
      return
    }
    this.endAbove(depth)
    const {span} = this.running.pop() as RunningNode
    describeRun(span, name, run)
    span.end(this.spans.now())
  }

  /** For a run that is told of only afterwards, such as a model's within its Agent, or that of a Wait which is woken. */
  private recordFinished(turn: Span, name: string, run: NodeRun): void {
    const planned = this.assignment.version.plan.nodes.get(name)
    if (!planned) return
    const root = run.inputOverride && this.running.find((each) => each.name === run.source[0]?.previousNode)
    const end = this.spans.now()
    const span = this.spans.startNode(root?.span ?? turn, end - run.executionTime)
    describeNode(span, planned.node, this.execution)
    describeRun(span, name, run)
    span.end(end)
  }

  /** Ends the spans of nodes that have left no run. */
  private endAbove(depth: number, reason?: string): void {
    while (this.running.length > depth + 1) {
      const {span} = this.running.pop() as RunningNode
      if (reason) span.setAttribute('n8n.node.termination_reason', reason)
      span.end(this.spans.now())
    }
  }

  /** The span of an abandoned turn is left to the process that decides what becomes of it. */
  private letGo(turn: Span, isAbandoned: boolean): void {
    if (isAbandoned) this.endAbove(-1, 'workflow_crashed')
    else this.end(turn, 'canceled')
  }

  private end(turn: Span, status: string): void {
    this.endAbove(-1, status === 'canceled' ? 'workflow_cancelled' : undefined)
    describeOutcome(turn, status, this.assignment.run.resultData.error)
    turn.end(this.spans.now())
    this.span = undefined
  }
}
