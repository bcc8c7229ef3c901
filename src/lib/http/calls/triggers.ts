import type {IncomingMessage, ServerResponse} from 'node:http'
import type {CallerResponse} from '../../engine/host.js'
import type {Endpoint} from '../../engine/trigger.js'
import type {Vault} from '../../runtime/credentials/vault.js'
import type {Observer} from '../../runtime/observe/events.js'
import {Outdated, type Revision} from '../../runtime/workflows/deployment.js'
import type {Match, Route} from '../../runtime/workflows/routes.js'
import {isSaved} from '../../runtime/workflows/settings.js'
import type {McpCalls, McpParts} from '../mcp/mcp-calls.js'
import {HttpError} from '../refusals.js'
import {type Admit, admitAndAnswer, admitAndInvite} from './answering.js'
import {CalledNode, type CallParts} from './called-node.js'
import {allowCrossOrigin} from './cors.js'
import {IncomingCall} from './incoming-call.js'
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

export interface TriggerCallParts extends CallParts, McpParts {
  readonly observe: Observer | undefined
  readonly vault: Vault
}

/** A request, as it is read and as it is answered. */
interface Visit {
  readonly exchange: Exchange
  readonly call: IncomingCall
  readonly outgoing: Outgoing
}

/**
 * Turns calls of published endpoints into executions. Whatever starts no execution has no transaction to check its
 * revision, so it confirms that before it answers.
 */
export class TriggerCalls {
  private mcpCalls: Promise<McpCalls> | undefined
  private readonly measured = new WeakSet<ServerResponse>()

  constructor(private readonly parts: TriggerCallParts) {}

  async serve(exchange: Exchange): Promise<void> {
    const outgoing = new Outgoing(exchange.response, this.parts)
    try {
      const visit = {exchange, call: new IncomingCall(exchange.request, exchange.search, this.parts), outgoing}
      await this.parts.deployment.attempt((revision) => this.route(visit, revision))
    } catch (error) {
      outgoing.refuse(error)
    }
  }

  private async route(visit: Visit, revision: Revision): Promise<void> {
    const {call, exchange} = visit
    const {request, response, base, path} = exchange
    const {deployment, settings} = this.parts
    const matches = (await revision.routes()).at(base, path)
    const match = matches.find(({route}) => route.endpoint.method === call.method)
    if (!match) await deployment.confirm(revision)
    if ((match ?? matches[0])?.route.endpoint.refusesOtherSites && isFromOtherSite(call.headers, settings.http)) {
      await deployment.confirm(revision)
      throw new HttpError(403, 'A page of another site may not call this server', 'Give its trigger authentication.')
    }
    if (matches.length > 0 && call.headers.origin !== undefined) {
      const endpoints = matches.map(({route}) => route.endpoint)
      allowCrossOrigin(request, response, endpoints)
    }
    if (!match && call.method === 'OPTIONS' && matches.length > 0) return void response.writeHead(204).end()
    if (!match) throw notRegistered(call.method, path, matches)

    if (settings.metrics.webhooks) this.measure(match.route, response)
    call.params = match.params
    call.url = `${settings.http.publicUrl}/${settings.http.paths[base]}/${match.route.endpoint.path}`
    await this.receive(visit, match.route, revision)
  }

  /** A trigger that calls out runs once, so its revision is confirmed before it, and no later change undoes the call. */
  private async receive({exchange, call, outgoing}: Visit, route: Route, revision: Revision): Promise<void> {
    const {deployment, admission, callers, vault, settings} = this.parts
    const {version, planned, trigger} = route
    if (trigger.callsOut) await deployment.confirm(revision)
    const context = new CalledNode(call, route, this.parts)
    const reception = await trigger.receive(context).catch((error) => Promise.reject(context.masked(error)))
    if (reception.kind === 'tools') {
      await deployment.confirm(revision)
      const answer = (given: CallerResponse): void => void outgoing.answer(given)
      return (await this.mcp()).serve({offer: reception, context, version, response: exchange.response, answer})
    }
    if (reception.kind === 'answer') {
      await (trigger.callsOut ? context.saveStaticData() : deployment.confirm(revision))
      return void outgoing.answer(reception.response)
    }
    // The person at a form of several pages must hear of a failure that leaves no row.
    const isRecorded =
      reception.isRecorded ||
      (reception.reply.mode === 'onward' &&
        !isSaved('error', undefined, version.definition.settings, settings.executions))
    const admit: Admit = async (caller) => {
      const {id, isRepeat} = await admission.start({
        version,
        caller,
        mode: 'webhook',
        headers: call.headers,
        start: {node: planned.node.name, items: reception.items},
        origin: isRecorded ? {isRecorded: true} : undefined,
        key: reception.receipt && context.receipts.keyFor(reception.receipt),
        revision: trigger.callsOut ? undefined : revision,
        staticData: context.takeStaticChange(),
      })
      return isRepeat ? undefined : id
    }
    const isAdmitted = await (reception.reply.mode === 'chatSocket'
      ? admitAndInvite(outgoing, vault, admit)
      : admitAndAnswer(reception, context.receipts, outgoing, callers, admit))
    // A call that lost the race to its twin is routed again, and then recalls it.
    if (!isAdmitted) throw new Outdated()
  }

  /** The SDK is large, so only a process that is called over MCP loads it. */
  private mcp(): Promise<McpCalls> {
    this.mcpCalls ??= import('../mcp/mcp-calls.js').then(({McpCalls}) => new McpCalls(this.parts))
    return this.mcpCalls
  }

  private measure({endpoint, version: {workflowId}}: Route, response: ServerResponse): void {
    if (this.measured.has(response)) return
    this.measured.add(response)
    const {clock, observe} = this.parts
    const startedAt = clock.monotonic()
    response.once('close', () => {
      const durationMs = clock.monotonic() - startedAt
      void observe?.({type: 'call', workflowId, endpoint, status: response.statusCode, durationMs})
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
