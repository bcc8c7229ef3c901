import {type ExportResult, ExportResultCode} from '@opentelemetry/core'
import {OTLPTraceExporter} from '@opentelemetry/exporter-trace-otlp-proto'
import {BatchSpanProcessor, type ReadableSpan, type SpanProcessor} from '@opentelemetry/sdk-trace'
import type {TracingSettings} from '../../../config/tracing.js'
import {within} from '../../../support/async.js'
import type {Clock} from '../../../support/clock.js'
import type {Logger} from '../../../support/log.js'

/** One batch is sent at a time, and a tight loop makes some hundred spans between two turns of the event loop. */
const BATCHING = {maxExportBatchSize: 2048, maxQueueSize: 16_384, scheduledDelayMillis: 1000}
/** The rest of the queue is kept for the spans of workflows, so that a long loop crowds none of those out. */
const ROOM_FOR_NODES = 12_288
/** With its retries. It is short, as an export under way keeps a command from exiting. */
const EXPORT_TIMEOUT_MS = 3000
/** The longest that a collector can hold up a shutdown. */
const FLUSH_MS = 2000
const WARNING_PAUSE_MS = 600_000

/** Sends spans to the collector in batches. The SDK loses spans in silence, so this says now and then if it does. */
export class Exporter implements SpanProcessor {
  private readonly otlp: OTLPTraceExporter
  private readonly batches: BatchSpanProcessor
  /** Only its origin, since the rest may hold a token. */
  private readonly collector: string
  private queued = 0
  private warnedAt = Number.NEGATIVE_INFINITY
  private isReportedAway = false

  constructor(
    {url, headers}: TracingSettings,
    private readonly log: Logger,
    private readonly clock: Clock,
  ) {
    this.collector = new URL(url).origin
    this.otlp = new OTLPTraceExporter({url, headers, timeoutMillis: EXPORT_TIMEOUT_MS})
    this.batches = new BatchSpanProcessor({
      ...BATCHING,
      exporter: {export: (spans, done) => this.send(spans, done), shutdown: () => this.otlp.shutdown()},
    })
  }

  onStart(): void {}

  onEnd(span: ReadableSpan): void {
    if (this.queued < (span.name === 'node.execute' ? ROOM_FOR_NODES : BATCHING.maxQueueSize)) {
      this.queued++
      this.batches.onEnd(span)
    } else this.warnOfLoss('they are made faster than the collector takes them')
  }

  forceFlush(): Promise<void> {
    return this.batches.forceFlush()
  }

  /** Sends the spans that are left. It never rejects, and is safe to call twice. */
  async shutdown(): Promise<void> {
    if (await within(FLUSH_MS, Promise.allSettled([this.batches.shutdown()]))) return
    this.log.warn('The last spans may be lost, as the collector has not taken them in time', {
      collector: this.collector,
    })
  }

  private send(spans: ReadableSpan[], done: (result: ExportResult) => void): void {
    this.queued -= spans.length
    this.otlp.export(spans, (result) => {
      if (result.code === ExportResultCode.SUCCESS) this.noteSuccess()
      else this.noteFailure(result.error)
      done(result)
    })
  }

  private noteSuccess(): void {
    if (this.isReportedAway) this.log.info('The collector takes spans again', {collector: this.collector})
    this.isReportedAway = false
  }

  /** Where a host has several addresses and all refuse, the error has only a code. */
  private noteFailure(error: NodeJS.ErrnoException | undefined): void {
    const hasWarned = this.warnOfLoss(`the collector does not take them: ${error?.message || error?.code}`)
    this.isReportedAway ||= hasWarned
  }

  /** Says whether it did. */
  private warnOfLoss(reason: string): boolean {
    const now = this.clock.monotonic()
    if (now - this.warnedAt < WARNING_PAUSE_MS) return false
    this.warnedAt = now
    this.log.warn(`Spans are being lost, as ${reason}`, {collector: this.collector})
    return true
  }
}
