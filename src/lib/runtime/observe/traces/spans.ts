import {ROOT_CONTEXT, type Span, type SpanContext, TraceFlags, type Tracer, trace} from '@opentelemetry/api'
import {TraceState} from '@opentelemetry/core'
import type {Resource} from '@opentelemetry/resources'
import {RandomIdGenerator, type SpanProcessor, TracerProvider} from '@opentelemetry/sdk-trace'
import type {StoredTrace, TraceContext} from '../../../store/execution-row.js'
import type {Clock} from '../../../support/clock.js'
import {VERSION} from '../../../support/version.js'

const MAX_DRIFT_MS = 2

/**
 * The ids of the span of one turn: a stretch for which one process holds an execution. The first has those in the row,
 * and the later ones are its children. They follow from the row, so that any process can end the span of a lost turn.
 */
export function idsOfTurn(first: StoredTrace, epoch: number, isFirst: boolean): StoredTrace {
  if (isFirst) return first
  const spanId = (BigInt(`0x${first.spanId}`) ^ BigInt(epoch)).toString(16).padStart(16, '0')
  return {...first, spanId, parentId: first.spanId}
}

/** Starts spans with the SDK. Nothing is registered globally, so several instances can trace in one process. */
export class Spans {
  readonly ids = new RandomIdGenerator()
  private readonly tracer: Tracer
  /** The SDK takes a span's ids only from a generator. */
  private preset: TraceContext | undefined
  private epochOffsetMs = 0

  constructor(
    resource: Resource,
    processor: SpanProcessor,
    private readonly clock: Clock,
  ) {
    const idGenerator = {
      generateTraceId: () => this.preset?.traceId ?? this.ids.generateTraceId(),
      generateSpanId: () => this.preset?.spanId ?? this.ids.generateSpanId(),
    }
    this.tracer = new TracerProvider({resource, idGenerator, spanProcessors: [processor]}).getTracer('baton', VERSION)
  }

  /** Epoch milliseconds with a fraction, since most nodes take less than one. */
  now(): number {
    const monotonic = this.clock.monotonic()
    const offsetMs = this.clock.now() - monotonic
    if (Math.abs(offsetMs - this.epochOffsetMs) > MAX_DRIFT_MS) this.epochOffsetMs = offsetMs
    return this.epochOffsetMs + monotonic
  }

  startTurn(ids: StoredTrace, isFirst: boolean, startTime = this.now()): Span {
    const parent = ids.parentId ? spanContextOf(ids, ids.parentId) : undefined
    const context = parent ? trace.setSpanContext(ROOT_CONTEXT, parent) : ROOT_CONTEXT
    this.preset = ids
    const span = this.tracer.startSpan('workflow.execute', {startTime}, context)
    this.preset = undefined
    return parent && !isFirst
      ? span.addLink({context: parent, attributes: {'n8n.continuation.reason': 'resume'}})
      : span
  }

  startNode(parent: Span, startTime = this.now()): Span {
    return this.tracer.startSpan('node.execute', {startTime}, trace.setSpan(ROOT_CONTEXT, parent))
  }
}

export function spanContextOf({traceId, isSampled, state}: TraceContext, spanId: string): SpanContext {
  const traceFlags = isSampled ? TraceFlags.SAMPLED : TraceFlags.NONE
  return {traceId, spanId, traceFlags, traceState: state ? new TraceState(state) : undefined}
}
