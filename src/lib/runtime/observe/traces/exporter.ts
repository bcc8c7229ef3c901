import {ExportResultCode} from '@opentelemetry/core'
import {OTLPTraceExporter} from '@opentelemetry/exporter-trace-otlp-proto'
import {BatchSpanProcessor, type SpanExporter, type SpanProcessor} from '@opentelemetry/sdk-trace'
import type {TracingSettings} from '../../../config/tracing.js'
import type {Clock} from '../../../support/clock.js'
import type {Logger} from '../../../support/log.js'

/** Spans beyond the queue's size are dropped. A flush sends all batches at once, and the exporter allows 30. */
const BATCHING = {maxExportBatchSize: 512, maxQueueSize: 8192, scheduledDelayMillis: 1000}
/** With its retries. It is short, as an export under way keeps a command from exiting. */
const EXPORT_TIMEOUT_MS = 3000
const WARNING_PAUSE_MS = 600_000

/** Sends spans to the collector in batches, and says now and then if they do not arrive. */
export function exportingProcessor({url, headers}: TracingSettings, log: Logger, clock: Clock): SpanProcessor {
  const otlp = new OTLPTraceExporter({url, headers, timeoutMillis: EXPORT_TIMEOUT_MS})
  const collector = new URL(url).origin
  let warnedAt = Number.NEGATIVE_INFINITY
  let isReportedAway = false

  const noteFailure = (error: NodeJS.ErrnoException | undefined): void => {
    if (clock.monotonic() - warnedAt < WARNING_PAUSE_MS) return
    warnedAt = clock.monotonic()
    isReportedAway = true
    log.warn(`Spans are being lost, as the collector does not take them: ${error?.message || error?.code}`, {collector})
  }
  const noteSuccess = (): void => {
    if (isReportedAway) log.info('The collector takes spans again', {collector})
    isReportedAway = false
  }
  const exporter: SpanExporter = {
    export: (spans, done) =>
      otlp.export(spans, (result) => {
        if (result.code === ExportResultCode.SUCCESS) noteSuccess()
        else noteFailure(result.error)
        done(result)
      }),
    shutdown: () => otlp.shutdown(),
  }
  return new BatchSpanProcessor({exporter, ...BATCHING})
}
