import {setTimeout as sleep} from 'node:timers/promises'
import {jsonResponse} from '../../engine/responses.js'
import type {HeldCallers} from '../../runtime/callers/held-callers.js'
import {decodeSegment} from '../../runtime/deployment/routes.js'
import type {Runner} from '../../runtime/runner.js'
import type {Services} from '../../runtime/services.js'
import {earlierFor} from '../../runtime/stored-runs/earlier.js'
import {type ExecutionRow, isFinal} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import {HttpError} from '../refusals.js'
import {admitAndAnswer} from './answering.js'
import {allowCrossOrigin} from './cors.js'
import {IncomingCall, NodeCall} from './incoming-call.js'
import {Outgoing} from './outgoing.js'
import type {Exchange} from './triggers.js'

/** How long a call is held when it is quicker than the execution that handed out its URL. */
const EARLY_CALL_MS = 5000
const POLL_MS = 25

/** Turns calls of resume URLs into wakes. */
export class ResumeCalls {
  constructor(
    private readonly services: Services,
    private readonly runner: Runner,
    private readonly callers: HeldCallers,
  ) {}

  async serve(exchange: Exchange): Promise<void> {
    const {database, resumeUrls} = this.services
    const outgoing = new Outgoing(exchange.response, this.services)
    try {
      const call = new IncomingCall(exchange.request, exchange.search, this.services)
      const [id = '', ...rest] = exchange.path.split('/').map(decodeSegment)
      const row = await database.read(() => find(id))
      if (!row) throw new HttpError(404, `The execution "${id}" does not exist.`)
      // People also add a suffix to the whole URL, where it lands after the signature.
      const [signature = '', ...appended] = `${call.query.signature ?? ''}`.split('/')
      if (!resumeUrls.isSigned(id, signature)) return outgoing.answer(jsonResponse(401, {error: 'Invalid token'}))
      await this.untilPaused(row)
      await this.resume(id, [...rest, ...appended].join('/'), exchange, call, outgoing)
    } catch (error) {
      if (exchange.base !== 'form' || !(error instanceof HttpError)) return outgoing.refuse(error)
      const {notice} = await import('../../nodes/forms/page.js')
      // Opening a form again is no mistake, unlike posting it again.
      const status = error.status === 409 && exchange.request.method === 'GET' ? 200 : error.status
      outgoing.answer(notice(status, 'This form cannot take answers', error.message))
    }
  }

  private async untilPaused(first: ExecutionRow): Promise<void> {
    const deadline = performance.now() + EARLY_CALL_MS
    let row: ExecutionRow | undefined = first
    while (row && !row.hasPausedForCall && !isFinal(row.status) && performance.now() < deadline) {
      await sleep(POLL_MS)
      row = await this.services.database.read(() => find(first.id))
    }
  }

  private async resume(
    id: string,
    suffix: string,
    exchange: Exchange,
    call: IncomingCall,
    outgoing: Outgoing,
  ): Promise<void> {
    const {request, response, base} = exchange
    const {database, deployment, storedRuns, versions, settings} = this.services
    const {publicUrl, paths} = settings.http
    const row = await database.read(() => find(id))
    if (row?.status !== 'waiting' || row.waitFor !== 'call') throw notWaiting(id, row)
    const version = await versions.get(row.versionId)
    const planned = version.plan.nodes.get((await storedRuns.read('position', id))?.result.node ?? '')
    const resumable = planned?.type?.resumable
    if (!planned || !resumable) throw notWaiting(id, row)

    // A credential may have changed in another process, and a wake does not check the revision.
    await deployment.refresh()
    const earlier = await earlierFor(planned, id, storedRuns)
    const context = new NodeCall(call, planned, version, this.services, earlier)
    const all = resumable.endpoints(planned.node, await context.parameters())
    if (base === 'webhook' && all[0]?.base === 'form') {
      // Authors also hand out `$execution.resumeUrl` for a form.
      const location = `${publicUrl}/${paths.formWaiting}/${exchange.path}?${exchange.search}`
      return outgoing.answer({status: 307, headers: {location}})
    }
    const endpoints = all.filter((endpoint) => endpoint.base === base && endpoint.path === suffix)
    if (endpoints.length > 0) allowCrossOrigin(request, response, endpoints)
    if (endpoints.length > 0 && call.method === 'OPTIONS') return void response.writeHead(204).end()
    if (!endpoints.some(({method}) => method === call.method)) {
      throw new HttpError(404, `The execution "${id}" is not waiting for a ${call.method} request at this path.`)
    }
    call.url = [publicUrl, base === 'form' ? paths.formWaiting : paths.webhookWaiting, id, suffix]
      .filter(Boolean)
      .join('/')
    const reception = await resumable.receive(context)
    if (reception.kind === 'answer') return outgoing.answer(reception.response)
    outgoing.present = reception.present
    const wake = {kind: 'items', items: reception.items[0] ?? []} as const
    const isWoken = await admitAndAnswer(reception.reply, outgoing, this.callers, async (caller) =>
      (await this.runner.wake({id, epoch: row.epoch, wake, caller})) ? id : undefined,
    )
    if (!isWoken) throw notWaiting(id, await database.read(() => find(id)))
  }
}

function notWaiting(id: string, row: ExecutionRow | undefined): HttpError {
  const state =
    !row || isFinal(row.status)
      ? 'has finished already'
      : row.status === 'waiting'
        ? 'is not waiting for this call'
        : 'is running already'
  return new HttpError(409, `The execution "${id}" ${state}.`)
}
