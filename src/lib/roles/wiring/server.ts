import {ensureKey, localUrl} from '../../config/home.js'
import type {ApiParts} from '../../http/api/parts.js'
import {chatUpgrades} from '../../http/chat/upgrades.js'
import {type Doors, frontDoor, sendJson} from '../../http/front-door.js'
import {type Handler, HttpServer} from '../../http/server.js'
import {BinaryFiles} from '../../runtime/data/files.js'
import {revisionNumber} from '../../store/queries/state.js'
import {within} from '../../support/async.js'
import {duty, EVERY_SECOND} from '../../support/duty.js'
import {messageOf} from '../../support/errors.js'
import type {Core} from './core.js'

/** Time for the last answers to leave once the grace period is over. */
const FLUSH_MS = 500
const READINESS_MS = 3000

/** A port on which an instance answers. */
export interface Listening {
  /** Takes no more requests. Resolves when those that the instance should stay up for are answered. */
  stopAccepting(): Promise<unknown>
  /** Answers whoever is still waiting, and cuts what is open. */
  close(): Promise<void>
}

/** Serves a worker's health and metrics, to the very end. */
export async function serveHealth(core: Core, port: number): Promise<Listening> {
  const {http} = core.settings
  const server = new HttpServer(frontDoor(http, await healthDoors(core)))
  await server.listen(port, http.address, 'QUEUE_HEALTH_CHECK_PORT')
  return {
    stopAccepting: async () => {},
    async close() {
      void server.close()
      server.destroy()
    },
  }
}

/** Serves the calls of workflows, and in a main the API. */
export async function serveCalls(
  core: Core,
  draining: AbortSignal,
  operator: () => Promise<ApiParts>,
): Promise<Listening> {
  const {role, settings, database, storedRuns, messages, fileStore, environment, log} = core
  // Only a process that takes calls loads what reads them.
  const [{TriggerCalls}, {ResumeCalls}, {HeldCallers}] = await Promise.all([
    import('../../http/calls/triggers.js'),
    import('../../http/calls/resumes.js'),
    import('../../runtime/callers/held-callers.js'),
  ])
  const callers = new HeldCallers(database, storedRuns, messages, fileStore)
  const parts = {...core, callers, draining, files: new BinaryFiles(fileStore), resumeUrls: environment.resumeUrls}
  const servesCalls = role === 'webhook' || settings.http.mainServesWebhooks
  await core.deployment.current.routes()
  const server = new HttpServer(
    frontDoor(settings.http, {
      triggers: servesCalls ? new TriggerCalls(parts) : undefined,
      resumes: servesCalls ? new ResumeCalls(parts) : undefined,
      api: role === 'main' ? apiOnFirstUse(operator, ensureKey(settings, 'apiKey')) : undefined,
      oauthCallback: role === 'main' ? oauthCallbackOnFirstUse(operator) : undefined,
      ...(await healthDoors(core)),
    }),
    chatUpgrades(parts),
  )
  await server.listen(settings.http.port, settings.http.address, 'N8N_PORT')
  log.info(`Listening on ${localUrl(settings)}`, {mode: settings.executions.mode, database: database.dialect})
  const polling = duty('Polling for held callers', EVERY_SECOND, () => callers.poll(), core)
  return {
    stopAccepting: () => server.close(),
    async close() {
      void polling.stop()
      callers.turnAway()
      await within(FLUSH_MS, server.close())
      server.destroy()
    },
  }
}

async function healthDoors(core: Core): Promise<Doors> {
  const {counters} = core
  const metrics = counters && (await import('../../http/metrics.js')).serveMetrics({...core, counters})
  return {metrics, isReady: () => isReady(core)}
}

/** By real round trips, so that a half-open socket shows. */
async function isReady({database, transports}: Core): Promise<boolean> {
  if (transports.supervision?.clusterIsUp === false || !database.isWritable) return false
  const answers = Promise.all([database.read(revisionNumber), transports.ping()])
  return Boolean(await within(READINESS_MS, answers).catch(() => false))
}

/** A process that only serves webhooks never pays for the API's framework. */
function apiOnFirstUse(operator: () => Promise<ApiParts>, apiKey: string): Handler {
  let loading: Promise<{routing: Handler}> | undefined
  return (request, response) => {
    loading ??= import('../../http/api/app.js').then(async ({createApi}) => createApi(await operator(), apiKey))
    loading.then(
      (api) => api.routing(request, response),
      (error) => sendJson(response, 500, {message: `The API cannot be loaded: ${messageOf(error)}`}),
    )
  }
}

function oauthCallbackOnFirstUse(operator: () => Promise<ApiParts>): Handler {
  return (request, response) => {
    Promise.all([import('../../http/oauth-callback.js'), operator()])
      .then(async ([{serveOAuthCallback}, {signIns, log}]) =>
        serveOAuthCallback(request, response, await signIns(), log),
      )
      .catch((error) => sendJson(response, 500, {message: `The sign-in cannot be loaded: ${messageOf(error)}`}))
  }
}
