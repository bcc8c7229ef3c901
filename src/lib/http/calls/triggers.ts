import type {IncomingMessage, ServerResponse} from 'node:http'
import {createRunExecutionData} from '../../engine/run-object.js'
import type {Endpoint} from '../../engine/trigger.js'
import type {Admission} from '../../runtime/admission/admission.js'
import type {HeldCallers} from '../../runtime/callers/held-callers.js'
import type {Services} from '../../runtime/services.js'
import type {Revision} from '../../runtime/workflows/deployment.js'
import type {Match, Route} from '../../runtime/workflows/routes.js'
import type {McpCalls} from '../mcp/mcp-calls.js'
import {HttpError} from '../refusals.js'
import {admitAndAnswer} from './answering.js'
import {allowCrossOrigin} from './cors.js'
import {CalledNode, IncomingCall} from './incoming-call.js'
import {isFromOtherSite} from './other-sites.js'
import {Outgoing} from './outgoing.js'

/** A request below one of the paths at which nodes listen. */
export interface Exchange {
  readonly request: IncomingMessage
  readonly response: ServerResponse
  readonly base: Endpoint['base']
  /** What follows the base, without slashes around it, and still percent-encoded. */
  readonly path: string
  readonly search: string
}

/** Turns calls of published endpoints into executions. */
export class TriggerCalls {
  private mcpCalls: Promise<McpCalls> | undefined

  constructor(
    private readonly services: Services,
    private readonly runner: Admission,
    private readonly callers: HeldCallers,
    private readonly draining: AbortSignal,
  ) {}

  async serve(exchange: Exchange): Promise<void> {
    const outgoing = new Outgoing(exchange.response, this.services)
    try {
      const call = new IncomingCall(exchange.request, exchange.search, this.services)
      await this.services.deployment.attempt((snapshot) => this.route(exchange, call, outgoing, snapshot))
    } catch (error) {
      outgoing.refuse(error)
    }
  }

  /**
   * Whatever starts no execution has no transaction to check its revision, so it asks before it answers. A trigger that
   * calls out cannot be asked again, so its revision is checked before it runs, and no later change undoes the call.
   */
  private async route(
    exchange: Exchange,
    call: IncomingCall,
    outgoing: Outgoing,
    snapshot: Revision,
  ): Promise<'stale' | undefined> {
    const {request, response, base, path} = exchange
    const {deployment, settings} = this.services
    const matches = (await snapshot.routes()).at(base, path)
    const match = matches.find(({route}) => route.endpoint.method === call.method)
    if (!match && (await deployment.isStale(snapshot))) return 'stale'
    if ((match ?? matches[0])?.route.endpoint.refusesOtherSites && isFromOtherSite(call.headers, settings.http)) {
      if (await deployment.isStale(snapshot)) return 'stale'
      throw new HttpError(403, 'A page of another site may not call this server', 'Give its trigger authentication.')
    }
    if (matches.length > 0 && call.headers.origin !== undefined) {
      allowCrossOrigin(
        request,
        response,
        matches.map(({route}) => route.endpoint),
      )
    }
    if (!match && call.method === 'OPTIONS' && matches.length > 0) return void response.writeHead(204).end()
    if (!match) throw notRegistered(call.method, path, matches)

    const {version, planned, trigger, endpoint} = match.route
    if (trigger.callsOut && (await deployment.isStale(snapshot))) return 'stale'
    if (settings.metrics.webhooks) this.measure(match.route, response)
    call.params = match.params
    call.url = `${settings.http.publicUrl}/${settings.http.paths[base]}/${endpoint.path}`
    const context = new CalledNode(call, planned, version, this.services)
    const reception = await trigger.receive(context).catch((error) => Promise.reject(context.masked(error)))
    if (reception.kind === 'tools') {
      if (await deployment.isStale(snapshot)) return 'stale'
      const mcp = await this.mcp()
      await mcp.serve({offer: reception, context, version, response, answer: (given) => outgoing.answer(given)})
      return undefined
    }
    if (reception.kind === 'answer') {
      if (trigger.callsOut) await context.saveStaticData()
      else if (await deployment.isStale(snapshot)) return 'stale'
      return void outgoing.answer(reception.response)
    }
    const run = createRunExecutionData({node: planned.node.name, items: reception.items})
    const origin = reception.isRecorded ? ({isRecorded: true} as const) : undefined
    const isAdmitted = await admitAndAnswer(reception, context.receipts, outgoing, this.callers, async (caller) => {
      const admission = await this.runner.start({
        version,
        run,
        caller,
        origin,
        mode: 'webhook',
        key: reception.receipt && context.receipts.keyFor(reception.receipt),
        revision: trigger.callsOut ? undefined : snapshot.revision,
        staticData: context.takeStaticChange(),
      })
      // A call that lost the race to its twin is routed again, and then recalls it.
      return admission === 'stale' || admission.isRepeat ? undefined : admission.id
    })
    return isAdmitted ? undefined : 'stale'
  }

  /** The SDK is large, so only a process that is called over MCP loads it. */
  private mcp(): Promise<McpCalls> {
    const {services, runner, callers, draining} = this
    this.mcpCalls ??= import('../mcp/mcp-calls.js').then(
      ({McpCalls}) => new McpCalls(services, runner, callers, draining),
    )
    return this.mcpCalls
  }

  private readonly measured = new WeakSet<ServerResponse>()

  private measure({endpoint: {method, path}, version: {workflowId}}: Route, response: ServerResponse): void {
    if (this.measured.has(response)) return
    this.measured.add(response)
    const startedAt = performance.now()
    response.once('close', () => {
      const seconds = (performance.now() - startedAt) / 1000
      this.services.tallies.current?.calls.push({method, path, workflowId, seconds, status: response.statusCode})
    })
  }
}

function notRegistered(method: string, path: string, others: readonly Match[]): HttpError {
  const methods = others.map(({route}) => route.endpoint.method)
  if (methods.length === 0) {
    return new HttpError(
      404,
      `The requested webhook "${method} ${path}" is not registered.`,
      'Its workflow must be published.',
    )
  }
  const choices = [methods.slice(0, -1).join(', '), methods.at(-1)].filter(Boolean).join(' or ')
  return new HttpError(
    404,
    `This webhook is not registered for ${method} requests. Did you mean to make a ${choices} request?`,
  )
}
