import {setTimeout as sleep} from 'node:timers/promises'
import type {CallerResponse} from '../../engine/host.js'
import {jsonResponse} from '../../engine/responses.js'
import type {Admission} from '../../runtime/admission/admission.js'
import type {HeldCallers} from '../../runtime/callers/held-callers.js'
import type {Services} from '../../runtime/services.js'
import {earlierFor} from '../../runtime/waits/pauses.js'
import {decodeSegment} from '../../runtime/workflows/routes.js'
import {type ExecutionRow, isFinal} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import {HttpError} from '../refusals.js'
import {admitAndAnswer} from './answering.js'
import {allowCrossOrigin} from './cors.js'
import {CalledNode, IncomingCall} from './incoming-call.js'
import {Outgoing} from './outgoing.js'
import {Receipts} from './receipts.js'
import type {Exchange} from './triggers.js'

/** How long a call is held when it is quicker than the execution that handed out its URL. */
const EARLY_CALL_MS = 5000
const POLL_MS = 25

/** Turns calls of resume URLs into wakes. */
export class ResumeCalls {
  constructor(
    private readonly services: Services,
    private readonly runner: Admission,
    private readonly callers: HeldCallers,
  ) {}

  async serve(exchange: Exchange): Promise<void> {
    const outgoing = new Outgoing(exchange.response, this.services)
    try {
      await this.take(exchange, outgoing)
    } catch (error) {
      if (exchange.base !== 'form' || !(error instanceof HttpError)) return outgoing.refuse(error)
      const {notice} = await import('../../nodes/forms/page.js')
      // Opening a form again is no mistake, unlike posting it again.
      const status = error.status === 409 && exchange.request.method === 'GET' ? 200 : error.status
      await outgoing.answer(notice(status, 'This form cannot take answers', error.message))
    }
  }

  private async take(exchange: Exchange, outgoing: Outgoing): Promise<void> {
    const {database, resumeUrls} = this.services
    const call = new IncomingCall(exchange.request, exchange.search, this.services)
    const [id = '', ...rest] = exchange.path.split('/').map(decodeSegment)
    // People also add a suffix to the whole URL, where it lands after the signature.
    const [signature = '', ...appended] = `${call.query.signature ?? ''}`.split('/')
    const isSigned = resumeUrls.isSigned(id, signature)
    try {
      const row = await database.read(() => find(id))
      if (!row) throw new HttpError(404, `The execution "${id}" does not exist.`)
      if (!isSigned) return outgoing.answer(jsonResponse(401, {error: 'Invalid token'}))
      await this.untilPaused(row)
      await this.resume(id, [...rest, ...appended].join('/'), exchange, call, outgoing)
    } catch (error) {
      // It may be this very page that has moved the execution on.
      const hasMovedOn = error instanceof HttpError && (error.status === 404 || error.status === 409)
      const repeated = hasMovedOn && isSigned && exchange.base === 'form' && (await this.answerToRepeat(id, call))
      if (!repeated) throw error
      await outgoing.answer(repeated)
    }
  }

  private async answerToRepeat(id: string, call: IncomingCall): Promise<CallerResponse | undefined> {
    const {answerToRepeat} = await import('../../nodes/forms/receive.js')
    const receipts = Receipts.ofExecution(id, this.services)
    return answerToRepeat({call, files: this.services.files, recall: (receipt) => receipts.recall(receipt, call)})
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
    const context = new CalledNode(call, planned, version, this.services, {earlier, epoch: row.epoch})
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
    const wake = {kind: 'items', items: reception.items[0] ?? []} as const
    const key = reception.receipt && context.receipts.keyFor(reception.receipt)
    const isWoken = await admitAndAnswer(reception, context.receipts, outgoing, this.callers, async (caller) =>
      (await this.runner.wake({id, epoch: row.epoch, wake, caller, key})) ? id : undefined,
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
