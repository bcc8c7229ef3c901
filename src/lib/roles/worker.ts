import {frontDoor} from '../http/front-door.js'
import {HttpServer} from '../http/server.js'
import {StandIn} from '../runtime/worker/stand-in.js'
import {Worker} from '../runtime/worker/worker.js'
import type {Assembly} from './assembly.js'
import {leave} from './leaving.js'
import {isReady, keepPresent} from './presence.js'
import type {ServeOptions, Serving} from './serve.js'

/** Takes jobs from the queue and runs them. */
export async function startWorker(assembly: Assembly, options: ServeOptions): Promise<Serving> {
  const {services, transports} = assembly
  const {http, executions, metrics} = services.settings
  let health: HttpServer | undefined
  if (http.workerHealthPort) {
    const doors = {
      isReady: () => isReady(assembly),
      metrics: metrics.enabled ? (await import('../http/metrics.js')).serveMetrics(services, transports) : undefined,
    }
    health = new HttpServer(frontDoor(http, doors))
    await health.listen(http.workerHealthPort, http.address, 'QUEUE_HEALTH_CHECK_PORT')
  }
  const {settings, owner, log} = services
  const brief = {database: settings.database, ownerId: owner.id, isSupervised: transports.supervision !== undefined}
  const workforce = new Worker(services, new StandIn(brief, log))
  const presence = keepPresent(assembly, 'worker', workforce)
  const concurrency = executions.productionLimit ?? options.concurrency ?? 10
  await workforce.consume(transports.queue, concurrency)
  services.log.info('The worker is taking jobs', {concurrency, queue: transports.kinds.queue})
  return {
    async drain(deadline) {
      await leave(services, presence, workforce, deadline)
      void health?.close()
      health?.destroy()
    },
  }
}
