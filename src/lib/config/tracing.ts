import {type Environment, wrongSetting} from './environment.js'

const HEADERS = 'N8N_OTEL_EXPORTER_OTLP_HEADERS'

export interface TracingSettings {
  /** Where spans are posted. */
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  readonly serviceName: string
  /** The share that is recorded of the traces that begin here. */
  readonly sampleRate: number
  readonly hasNodeSpans: boolean
  readonly injectsOutbound: boolean
  readonly isProductionOnly: boolean
}

/** With tracing off, its other variables are not read, so a wrong one stops nothing. */
export function readTracingSettings(env: Environment): TracingSettings | undefined {
  if (!env.flag('N8N_OTEL_ENABLED', false)) return undefined
  const endpoint = env.url('N8N_OTEL_EXPORTER_OTLP_ENDPOINT') ?? 'http://localhost:4318'
  const path = env.text('N8N_OTEL_EXPORTER_OTLP_TRACING_PATH')?.trim() ?? '/v1/traces'
  return {
    url: `${endpoint}/${path.replace(/^\/+/, '')}`,
    headers: Object.fromEntries(env.commaList(HEADERS).map(headerIn)),
    serviceName: env.text('N8N_OTEL_EXPORTER_SERVICE_NAME')?.trim() ?? 'n8n',
    sampleRate: env.number('N8N_OTEL_TRACES_SAMPLE_RATE', 1, {max: 1, whole: false}),
    hasNodeSpans: env.flag('N8N_OTEL_TRACES_INCLUDE_NODE_SPANS', true),
    injectsOutbound: env.flag('N8N_OTEL_TRACES_INJECT_OUTBOUND', true),
    isProductionOnly: env.flag('N8N_OTEL_TRACES_PRODUCTION_ONLY', true),
  }
}

/** The refusal does not quote the pair, which usually holds a token. */
function headerIn(pair: string, index: number): [name: string, value: string] {
  const [, name, value] = /^([\w.-]+)\s*=\s*(.*)$/.exec(pair) ?? []
  if (name && value !== undefined) return [name, value]
  throw wrongSetting(`${HEADERS} must be name=value pairs with commas between them, and pair ${index + 1} is not.`)
}
