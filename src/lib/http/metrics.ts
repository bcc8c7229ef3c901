import {Counter, collectDefaultMetrics, Gauge, Histogram, Registry} from 'prom-client'
import type {Services} from '../runtime/services.js'
import type {Tally} from '../runtime/tally.js'
import {within} from '../support/async.js'
import {VERSION} from '../support/version.js'
import type {Transports} from '../transport/transports.js'
import type {Handler} from './server.js'

const SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 600]
const QUEUE_TIMEOUT_MS = 2000

type Recorder = (tally: Tally) => void

/** Serves `/metrics` under n8n's names. Counters hold what every process has reported since this one started. */
export function serveMetrics(services: Services, transports: Transports): Handler {
  const {prefix, defaults, executionDuration, events, webhooks, queue} = services.settings.metrics
  const registry = new Registry()
  const metrics = new Metrics(registry, services)
  if (defaults) collectDefaultMetrics({register: registry, prefix})
  metrics.describeInstance(transports)
  const recorders = [
    executionDuration && metrics.durations(),
    events && metrics.events(),
    webhooks && metrics.webhooks(),
    queue && services.settings.executions.mode === 'queue' && metrics.queue(transports),
  ].filter((recorder) => recorder !== false)
  services.messages.on('tally', ({tally}) => {
    for (const record of recorders) record(tally)
  })
  return (_request, response) => {
    registry.metrics().then(
      (text) => response.writeHead(200, {'content-type': registry.contentType}).end(text),
      () => response.writeHead(503).end(),
    )
  }
}

class Metrics {
  constructor(
    private readonly registry: Registry,
    private readonly services: Services,
  ) {}

  describeInstance({leader}: Transports): void {
    const [major, minor, patch] = VERSION.split('.')
    const labels = {version: `v${VERSION}`, major, minor, patch}
    new Gauge(this.named('version_info', 'The version of baton.', Object.keys(labels))).set(labels, 1)
    this.gauge('instance_role_leader', 'Whether this process is the leader.', async () => Number(leader.isLeader))
    this.gauge(
      'active_workflow_count',
      'Published workflows.',
      async () => this.services.deployment.snapshot.published.size,
    )
  }

  durations(): Recorder {
    const labelNames = ['status', 'mode', ...Object.keys(this.workflow(''))]
    const config = this.named('workflow_execution_duration_seconds', 'How long executions ran.', labelNames)
    const histogram = new Histogram({...config, buckets: SECONDS})
    return ({ended}) => {
      for (const {workflowId, mode, status, seconds} of ended) {
        histogram.observe(
          {status: status === 'success' ? status : 'failed', mode, ...this.workflow(workflowId)},
          seconds,
        )
      }
    }
  }

  events(): Recorder {
    const executions = (event: string): Counter =>
      new Counter(this.named(`workflow_${event}_total`, `Executions: ${event}.`, Object.keys(this.workflow(''))))
    const [started, failed] = [executions('started'), executions('failed')]
    const byStatus = {success: executions('success'), canceled: executions('cancelled'), error: failed, crashed: failed}
    const countJobs = this.jobCounters((event) => `queue_job_${event}_total`, ['enqueued', 'completed', 'failed'])
    return (tally) => {
      for (const workflowId of tally.started) started.inc(this.workflow(workflowId))
      for (const {workflowId, status} of tally.ended) byStatus[status].inc(this.workflow(workflowId))
      countJobs(tally)
    }
  }

  webhooks(): Recorder {
    const labelNames = ['method', 'status_code', 'webhook_path', 'workflow_id']
    const config = this.named('webhook_request_duration_seconds', 'How long callers waited.', labelNames)
    const histogram = new Histogram({...config, buckets: SECONDS})
    return ({calls}) => {
      for (const {method, status, path, workflowId, seconds} of calls) {
        histogram.observe({method, status_code: status, webhook_path: path, workflow_id: workflowId}, seconds)
      }
    }
  }

  queue({queue}: Transports): Recorder {
    for (const state of ['waiting', 'active'] as const) {
      this.gauge(`scaling_mode_queue_jobs_${state}`, `Jobs that are ${state}.`, async () => {
        const counts = await within(QUEUE_TIMEOUT_MS, queue.counts()).catch(() => undefined)
        return counts?.[state] ?? Number.NaN
      })
    }
    return this.jobCounters((event) => `scaling_mode_queue_jobs_${event}`, ['completed', 'failed'])
  }

  private jobCounters(nameOf: (event: string) => string, events: (keyof Tally['jobs'])[]): Recorder {
    const counters = events.map((event) => [event, new Counter(this.named(nameOf(event), `Jobs: ${event}.`))] as const)
    return ({jobs}) => {
      for (const [event, counter] of counters) counter.inc(jobs[event])
    }
  }

  private gauge(name: string, help: string, read: () => Promise<number>): void {
    const gauge: Gauge = new Gauge({...this.named(name, help), collect: async () => gauge.set(await read())})
  }

  private workflow(workflowId: string): Record<string, string> {
    return this.services.settings.metrics.workflowIdLabel ? {workflow_id: workflowId} : {}
  }

  private named(
    name: string,
    help: string,
    labelNames: string[] = [],
  ): {name: string; help: string; labelNames: string[]; registers: Registry[]} {
    return {name: this.services.settings.metrics.prefix + name, help, labelNames, registers: [this.registry]}
  }
}
