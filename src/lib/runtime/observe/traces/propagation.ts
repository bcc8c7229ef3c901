import type {IncomingHttpHeaders} from 'node:http'
import {defaultTextMapGetter, ROOT_CONTEXT, TraceFlags, trace} from '@opentelemetry/api'
import {W3CTraceContextPropagator} from '@opentelemetry/core'
import type {TraceHeaders} from '../../../engine/host.js'
import type {TraceContext} from '../../../store/execution-row.js'

const W3C = new W3CTraceContextPropagator()

/** Gives nothing for a `traceparent` that is missing or malformed. Of `tracestate`, only the valid entries are kept. */
export function contextIn(headers: IncomingHttpHeaders | undefined): TraceContext | undefined {
  const caller = headers?.traceparent && trace.getSpanContext(W3C.extract(ROOT_CONTEXT, headers, defaultTextMapGetter))
  if (!caller) return undefined
  const {traceId, spanId, traceFlags, traceState} = caller
  return {
    traceId,
    spanId,
    isSampled: Boolean(traceFlags & TraceFlags.SAMPLED),
    state: traceState?.serialize() || undefined,
  }
}

export function headersFor({traceId, isSampled, state}: TraceContext, spanId: string): TraceHeaders {
  const traceparent = `00-${traceId}-${spanId}-${isSampled ? '01' : '00'}`
  return state ? {traceparent, tracestate: state} : {traceparent}
}
