import {setMaxListeners} from 'node:events'
import {ensureKey, localUrl} from '../config/home.js'
import type {ApiParts} from '../http/api/parts.js'
import {ResumeCalls} from '../http/calls/resumes.js'
import {TriggerCalls} from '../http/calls/triggers.js'
import {frontDoor, sendJson} from '../http/front-door.js'
import {type Handler, HttpServer} from '../http/server.js'
import {Admission, MAX_IN_PROCESS} from '../runtime/admission/admission.js'
import type {Lane} from '../runtime/admission/queues.js'
import {HeldCallers} from '../runtime/callers/held-callers.js'
import {ExecutionControl} from '../runtime/execution/control.js'
import {Leadership} from '../runtime/leader/leadership.js'
import {OwnerWatch} from '../runtime/leader/owner-watch.js'
import type {Services} from '../runtime/services.js'
import {WorkflowLibrary} from '../runtime/workflows/library.js'
import {untilAborted, within} from '../support/async.js'
import {duty} from '../support/duty.js'
import {messageOf} from '../support/errors.js'
import type {Assembly} from './assembly.js'
import {leave} from './leaving.js'
import {EVERY_SECOND, isReady, keepPresent} from './presence.js'
import type {ServeOptions, Serving} from './serve.js'

/** Time for the last answers to leave once the grace period is over. */
const FLUSH_MS = 500

/** A main serves the API and webhooks, and stands for leader. A webhook process is a main with only the webhooks. */
export async function startMain(role: 'main' | 'webhook', assembly: Assembly, options: ServeOptions): Promise<Serving> {
  const {services, transports} = assembly
  const {settings, database, messages, log} = services
  const isMain = role === 'main'
  const workforce =
    settings.executions.mode === 'regular'
      ? new (await import('../runtime/worker/worker.js')).Worker(services)
      : undefined
  const limits = limitsOf(services)
  const unlimited = new Set(limits.flatMap(([lane, limit]) => (limit ? [] : lane)))
  const runner = new Admission(services, workforce && {executor: workforce.executor, lanes: unlimited})
  const executions = new ExecutionControl(services, runner)
  const draining = new AbortController()
  setMaxListeners(0, draining.signal)
  const workflows = new WorkflowLibrary(services, executions)
  const parts: ApiParts = {...services, transports, executions, workflows, draining: draining.signal}
  const callers = new HeldCallers(database, services.storedRuns, messages, services.fileStore)

  const deployed = options.workflows && (await import('./boot-workflows.js')).deployAtBoot(options.workflows, parts)
  const examples = await deployed
  await services.deployment.snapshot.routes()
  const servesCalls = !isMain || settings.http.mainServesWebhooks
  const server = new HttpServer(
    frontDoor(settings.http, {
      triggers: servesCalls ? new TriggerCalls(services, runner, callers, draining.signal) : undefined,
      resumes: servesCalls ? new ResumeCalls(services, runner, callers) : undefined,
      api: isMain ? apiOnFirstUse(parts) : undefined,
      metrics: settings.metrics.enabled
        ? (await import('../http/metrics.js')).serveMetrics(services, transports)
        : undefined,
      isReady: () => isReady(assembly),
    }),
  )
  await server.listen(settings.http.port, settings.http.address, 'N8N_PORT')

  const owners = isMain ? new OwnerWatch(services) : undefined
  const presence = [
    ...keepPresent(assembly, role, workforce, owners),
    duty('Polling for held callers', EVERY_SECOND, () => callers.poll(), services),
    duty('Counting the backlog', EVERY_SECOND, () => runner.countBacklog().catch(() => {}), services),
  ]
  for (const [lane, limit] of limits) await workforce?.consume(services.dispatcher.lanes[lane], limit ?? MAX_IN_PROCESS)
  const leadership = owners && new Leadership(services, transports, runner, owners)
  log.info(`Listening on ${localUrl(settings)}`, {mode: settings.executions.mode, database: database.dialect})
  for (const example of examples || []) log.info(`Try: ${example}`)

  return {
    async drain(deadline) {
      const closed = server.close()
      draining.abort()
      await untilAborted(deadline, leadership?.resign())
      // Jobs are still taken meanwhile, as a caller may be waiting for one.
      await untilAborted(deadline, closed)
      runner.stopRunningInProcess()
      await leave(services, presence, workforce, deadline)
      callers.turnAway()
      await within(FLUSH_MS, closed)
      server.destroy()
    },
  }
}

function limitsOf({settings: {executions}}: Services): [Lane, number | undefined][] {
  return [
    ['production', executions.productionLimit],
    ['evaluation', executions.evaluationLimit],
    ['unlimited', undefined],
  ]
}

/** A process that only serves webhooks never pays for the API's framework. */
function apiOnFirstUse(parts: ApiParts): Handler {
  const apiKey = ensureKey(parts.settings, 'apiKey')
  let loading: Promise<{routing: Handler}> | undefined
  return (request, response) => {
    loading ??= import('../http/api/app.js').then(({createApi}) => createApi(parts, apiKey))
    loading.then(
      (api) => api.routing(request, response),
      (error) => sendJson(response, 500, {message: `The API cannot be loaded: ${messageOf(error)}`}),
    )
  }
}
