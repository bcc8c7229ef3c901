import {collectDefaultMetrics, Gauge, type Metric, Registry} from 'prom-client'
import type {Settings} from '../config/settings.js'
import {type Counters, type Labels, SECONDS, type Series, type Subject} from '../runtime/observe/counters.js'
import type {Deployment} from '../runtime/workflows/deployment.js'
import {within} from '../support/async.js'
import {VERSION} from '../support/version.js'
import type {Transports} from '../transport/transports.js'
import type {Handler} from './server.js'

const TRANSPORT_TIMEOUT_MS = 2000

interface Sample {
  readonly metricName?: string
  readonly labels: Labels
  readonly value: number
}

export interface MetricsParts {
  readonly settings: Settings
  readonly deployment: Deployment
  readonly transports: Transports
  readonly counters: Counters
}

/** Serves `/metrics` under n8n's names. */
export function serveMetrics(parts: MetricsParts): Handler {
  const {settings, transports} = parts
  const {prefix, defaults, executionDuration, events, webhooks, queue} = settings.metrics
  const metrics = new Metrics(parts)
  // A hypervisor's mains share a port, so each one's own figures must be a series apart.
  const labels = settings.hypervisor.childRole ? {pid: process.pid} : {}
  if (defaults) collectDefaultMetrics({register: metrics.registry, prefix, labels})
  metrics.describeInstance(transports)
  if (executionDuration)
    metrics.histogram('workflow_execution_duration_seconds', 'How long executions ran.', 'execution_seconds')
  metrics.counter('ai_tokens_total', 'Tokens that models have read and written.', 'tokens', true)
  if (events) metrics.events()
  if (webhooks) metrics.histogram('webhook_request_duration_seconds', 'How long callers waited.', 'call_seconds')
  if (queue && settings.executions.mode === 'queue') metrics.queue(transports)
  return (_request, response) => {
    metrics.scrape().then(
      (text) => response.writeHead(200, {'content-type': metrics.registry.contentType}).end(text),
      () => response.writeHead(503).end(),
    )
  }
}

class Metrics {
  readonly registry = new Registry()
  /** Unset while the counters cannot be read. They are left out then, as any guess could be a step backwards. */
  private seriesOf: ((subject: Subject) => Series[]) | undefined

  constructor(private readonly parts: MetricsParts) {}

  async scrape(): Promise<string> {
    this.seriesOf = await within(TRANSPORT_TIMEOUT_MS, this.parts.counters.read()).catch(() => undefined)
    return this.registry.metrics()
  }

  describeInstance({leader}: Transports): void {
    const [major, minor, patch] = VERSION.split('.')
    const labels = {version: `v${VERSION}`, major, minor, patch}
    new Gauge({...this.named('version_info', 'The version of baton.'), labelNames: Object.keys(labels)}).set(labels, 1)
    this.gauge('instance_role_leader', 'Whether this process is the leader.', async () => Number(leader.isLeader))
    this.gauge(
      'active_workflow_count',
      'Published workflows.',
      async () => this.parts.deployment.current.published.size,
    )
  }

  events(): void {
    const isLabelled = this.parts.settings.metrics.workflowIdLabel
    for (const event of ['started', 'failed', 'success', 'cancelled'] as const) {
      this.counter(`workflow_${event}_total`, `Executions: ${event}.`, `workflow_${event}`, isLabelled)
    }
    for (const event of ['enqueued', 'completed', 'failed'] as const) {
      this.counter(`queue_job_${event}_total`, `Jobs: ${event}.`, `job_${event}`)
    }
  }

  queue({queue}: Transports): void {
    for (const state of ['waiting', 'active'] as const) {
      this.gauge(`scaling_mode_queue_jobs_${state}`, `Jobs that are ${state}.`, async () => {
        const counts = await within(TRANSPORT_TIMEOUT_MS, queue.counts()).catch(() => undefined)
        return counts?.[state] ?? Number.NaN
      })
    }
    for (const event of ['completed', 'failed'] as const) {
      this.counter(`scaling_mode_queue_jobs_${event}`, `Jobs: ${event}.`, `job_${event}`)
    }
  }

  histogram(name: string, help: string, subject: Subject): void {
    const full = this.named(name, help).name
    this.counted('histogram', name, help, subject, (all) =>
      all.flatMap(({labels, sum, buckets}) => {
        let count = 0
        const cumulative = buckets.map((inBucket, index): Sample => {
          count += inBucket
          return {metricName: `${full}_bucket`, labels: {le: SECONDS[index] ?? '+Inf', ...labels}, value: count}
        })
        return [
          ...cumulative,
          {metricName: `${full}_sum`, labels, value: sum},
          {metricName: `${full}_count`, labels, value: count},
        ]
      }),
    )
  }

  counter(name: string, help: string, subject: Subject, isLabelled = false): void {
    this.counted('counter', name, help, subject, (all) =>
      all.length === 0 && !isLabelled ? [{labels: {}, value: 0}] : all.map(({labels, sum}) => ({labels, value: sum})),
    )
  }

  /** prom-client's own classes count for themselves, but a registry asks a metric only for its samples. */
  private counted(
    type: string,
    shortName: string,
    help: string,
    subject: Subject,
    samplesOf: (all: Series[]) => Sample[],
  ): void {
    const {name} = this.named(shortName, help)
    const get = (): object => ({name, help, type, values: this.seriesOf ? samplesOf(this.seriesOf(subject)) : []})
    this.registry.registerMetric({name, get} as unknown as Metric)
  }

  private gauge(name: string, help: string, read: () => Promise<number>): void {
    const gauge: Gauge = new Gauge({...this.named(name, help), collect: async () => gauge.set(await read())})
  }

  private named(name: string, help: string): {name: string; help: string; registers: Registry[]} {
    return {name: this.parts.settings.metrics.prefix + name, help, registers: [this.registry]}
  }
}
