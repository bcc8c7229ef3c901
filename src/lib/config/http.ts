import type {Environment} from './environment.js'

const MIB = 2 ** 20
const PORT = {min: 1, max: 65_535}

export interface HttpSettings {
  readonly port: number
  readonly address: string
  /** Where callers reach this instance, without a trailing slash. */
  readonly publicUrl: string
  /** Where an OAuth2 service sends the browser back to. */
  readonly oauthRedirectUrl: string
  /** How many reverse proxies stand in front, and so how much of `X-Forwarded-For` is believed. */
  readonly proxyHops: number
  readonly maxBodyBytes: number
  readonly maxFileBytes: number
  /** The largest response that a workflow may compose in memory for its caller. */
  readonly maxResponseBytes: number
  readonly mainServesWebhooks: boolean
  readonly apiEnabled: boolean
  /** Set when a worker serves its health routes. */
  readonly workerHealthPort?: number
  /** The first segments of each group of routes, without slashes around them. */
  readonly paths: {
    readonly webhook: string
    readonly webhookWaiting: string
    readonly form: string
    readonly formWaiting: string
    readonly mcp: string
    readonly health: string
    readonly api: string
    /** The whole path. */
    readonly oauthCallback: string
  }
}

export interface MetricsSettings {
  readonly enabled: boolean
  readonly prefix: string
  readonly defaults: boolean
  readonly executionDuration: boolean
  readonly queue: boolean
  readonly events: boolean
  readonly webhooks: boolean
  readonly workflowIdLabel: boolean
}

export function readHttpSettings(env: Environment): HttpSettings {
  const path = (name: string, fallback: string): string => (env.text(name) ?? fallback).replace(/^\/+|\/+$/g, '')
  const bytes = (name: string, mib: number): number => MIB * env.number(name, mib, {min: 0.001, whole: false})
  const port = env.number('N8N_PORT', 5678, PORT)
  const origin = `${env.choice('N8N_PROTOCOL', ['http', 'https'], 'http')}://${env.text('N8N_HOST') ?? 'localhost'}:${port}`
  const ownUrl = `${origin.replace(/^(http:.*):80$|^(https:.*):443$/, '$1$2')}/${path('N8N_PATH', '')}`
  const publicUrl = env.url('N8N_WEBHOOK_URL') ?? env.url('WEBHOOK_URL') ?? ownUrl.replace(/\/$/, '')
  const oauthCallback = `${path('N8N_ENDPOINT_REST', 'rest')}/oauth2-credential/callback`
  return {
    port,
    address: env.text('N8N_LISTEN_ADDRESS') ?? '::',
    publicUrl,
    oauthRedirectUrl: `${env.url('N8N_EDITOR_BASE_URL') ?? publicUrl}/${oauthCallback}`,
    proxyHops: env.number('N8N_PROXY_HOPS', 0),
    maxBodyBytes: bytes('N8N_PAYLOAD_SIZE_MAX', 16),
    maxFileBytes: bytes('N8N_FORMDATA_FILE_SIZE_MAX', 200),
    maxResponseBytes: bytes('N8N_WEBHOOK_RESPONSE_RELAY_SIZE_MAX', 64),
    mainServesWebhooks: !env.flag('N8N_DISABLE_PRODUCTION_MAIN_PROCESS', false),
    apiEnabled: !env.flag('N8N_PUBLIC_API_DISABLED', false),
    workerHealthPort: env.flag('QUEUE_HEALTH_CHECK_ACTIVE', false)
      ? env.number('QUEUE_HEALTH_CHECK_PORT', 5678, PORT)
      : undefined,
    paths: {
      webhook: path('N8N_ENDPOINT_WEBHOOK', 'webhook'),
      webhookWaiting: path('N8N_ENDPOINT_WEBHOOK_WAIT', 'webhook-waiting'),
      form: path('N8N_ENDPOINT_FORM', 'form'),
      formWaiting: path('N8N_ENDPOINT_FORM_WAIT', 'form-waiting'),
      mcp: path('N8N_ENDPOINT_MCP', 'mcp'),
      health: path('N8N_ENDPOINT_HEALTH', 'healthz'),
      api: path('N8N_PUBLIC_API_ENDPOINT', 'api'),
      oauthCallback,
    },
  }
}

export function readMetricsSettings(env: Environment): MetricsSettings {
  const includes = (name: string, fallback: boolean): boolean => env.flag(`N8N_METRICS_INCLUDE_${name}`, fallback)
  return {
    enabled: env.flag('N8N_METRICS', false),
    prefix: env.text('N8N_METRICS_PREFIX') ?? 'n8n_',
    defaults: includes('DEFAULT_METRICS', true),
    executionDuration: includes('WORKFLOW_EXECUTION_DURATION', true),
    queue: includes('QUEUE_METRICS', false),
    events: includes('MESSAGE_EVENT_BUS_METRICS', false),
    webhooks: includes('WEBHOOK_METRICS', false),
    workflowIdLabel: includes('WORKFLOW_ID_LABEL', false),
  }
}
