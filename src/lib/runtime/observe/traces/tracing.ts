import {ROOT_CONTEXT} from '@opentelemetry/api'
import {resourceFromAttributes} from '@opentelemetry/resources'
import {SamplingDecision, TraceIdRatioBasedSampler} from '@opentelemetry/sdk-trace'
import type {TracingSettings} from '../../../config/tracing.js'
import type {Origin, StoredTrace} from '../../../store/execution-row.js'
import {parseOrUndefined} from '../../../store/sql.js'
import type {Clock} from '../../../support/clock.js'
import {messageOf} from '../../../support/errors.js'
import type {Logger} from '../../../support/log.js'
import {VERSION} from '../../../support/version.js'
import type {Assignment, ExecutionRequest} from '../../admission/launch.js'
import type {Versions} from '../../workflows/versions.js'
import type {Observer, Settled} from '../events.js'
import {describeExecution, describeOutcome} from './attributes.js'
import {Exporter} from './exporter.js'
import {contextIn} from './propagation.js'
import {idsOfTurn, Spans} from './spans.js'
import {TracedTurn} from './traced-turn.js'

/** An execution is first taken at epoch 0 where it is admitted, and at 1 from a queue. */
const FIRST_CLAIM = 1
const CRASH = {name: 'WorkflowCrashedError'}

export interface TracingParts {
  readonly settings: TracingSettings
  readonly process: {readonly id: string; readonly role: string}
  readonly versions: Versions
  readonly clock: Clock
  readonly log: Logger
}

/** An instance's traces. This folder, and with it the SDK, is loaded only when tracing is on. */
export class Tracing {
  private readonly exporter: Exporter
  private readonly sampler: TraceIdRatioBasedSampler
  private readonly spans: Spans

  constructor(private readonly parts: TracingParts) {
    const {settings, process, clock, log} = parts
    const resource = resourceFromAttributes({
      'service.name': settings.serviceName,
      'service.version': VERSION,
      'n8n.instance.id': process.id,
      'n8n.instance.role': process.role,
    })
    this.exporter = new Exporter(settings, log, clock)
    this.sampler = new TraceIdRatioBasedSampler(settings.sampleRate)
    this.spans = new Spans(resource, this.exporter, clock)
  }

  /** Gives a new execution its place in a trace, for its row to keep. Whoever began the trace has decided on sampling. */
  place({mode, origin, headers, cause}: Omit<ExecutionRequest, 'version'>): StoredTrace | undefined {
    if (this.parts.settings.isProductionOnly && origin?.isTrial && mode !== 'cli' && !cause) return undefined
    const {ids} = this.spans
    const spanId = ids.generateSpanId()
    const parent = cause ?? contextIn(headers)
    if (parent) return {...parent, spanId, parentId: parent.spanId}
    const traceId = ids.generateTraceId()
    const {decision} = this.sampler.shouldSample(ROOT_CONTEXT, traceId)
    return {traceId, spanId, isSampled: decision === SamplingDecision.RECORD_AND_SAMPLED}
  }

  /** For an execution that this process has taken. One that was admitted with tracing off begins a trace now. */
  follow(assignment: Assignment): TracedTurn | undefined {
    const {mode, origin, epoch, wake} = assignment
    const first = origin?.trace ?? this.place({mode, origin})
    const isFirst = epoch <= FIRST_CLAIM || !wake || !origin?.trace
    return first && new TracedTurn(assignment, first, isFirst, this.spans, this.parts.settings)
  }

  readonly observe: Observer = (event) => {
    if (event.type !== 'settled') return
    this.rebuild(event).catch((error) => this.parts.log.debug(`A span could not be rebuilt: ${messageOf(error)}`))
  }

  /** Sends the spans that are left. Safe to call twice. */
  close(): Promise<void> {
    return this.exporter.shutdown()
  }

  /** Makes the span that no owner will: of a turn that was lost, or for the end of an execution that nobody held. */
  private async rebuild({row, outcome}: Settled): Promise<void> {
    const {id, mode, status, parentId, relation} = row
    const first = parseOrUndefined<Origin>(row.origin)?.trace
    const wasHeld = status === 'running'
    if (!first?.isSampled || (wasHeld && outcome === 'canceled')) return
    const version = await this.parts.versions.get(row.versionId)
    const isFirst = wasHeld ? row.epoch <= FIRST_CLAIM : row.startedAt === null
    const ids = idsOfTurn(first, wasHeld ? row.epoch : row.epoch + 1, isFirst)
    const span = this.spans.startTurn(ids, isFirst, isFirst ? (row.startedAt ?? undefined) : undefined)
    describeExecution(span, {id, mode, version, retryOf: (relation === 'retry' && parentId) || undefined})
    describeOutcome(span, outcome, CRASH)
    span.setAttribute('n8n.execution.reconstructed', true).end(this.spans.now())
  }
}
