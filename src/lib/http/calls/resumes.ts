import {setTimeout as sleep} from 'node:timers/promises'
import type {CallerResponse} from '../../engine/host.js'
import {jsonResponse} from '../../engine/responses.js'
import type {Pauses} from '../../runtime/waits/pauses.js'
import type {ResumeUrls} from '../../runtime/waits/resume-urls.js'
import {decodeSegment} from '../../runtime/workflows/routes.js'
import {type ExecutionRow, isFinal} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import {newestAttempt} from '../../store/queries/retries.js'
import {HttpError} from '../refusals.js'
import {admitAndAnswer} from './answering.js'
import {CalledNode, type CallParts} from './called-node.js'
import {allowCrossOrigin} from './cors.js'
import {IncomingCall} from './incoming-call.js'
import {Outgoing} from './outgoing.js'
import {Receipts} from './receipts.js'
import type {Exchange} from './triggers.js'

/** How long a call is held when it is quicker than the execution that handed out its URL. */
const EARLY_CALL_MS = 5000
const POLL_MS = 25

export interface ResumeParts extends CallParts {
  readonly pauses: Pauses
  readonly resumeUrls: ResumeUrls
}

/** Turns calls of resume URLs into wakes. */
export class ResumeCalls {
  constructor(private readonly parts: ResumeParts) {}

  async serve(exchange: Exchange): Promise<void> {
    const outgoing = new Outgoing(exchange.response, this.parts)
    try {
      await this.take(exchange, outgoing)
    } catch (error) {
      const isForPerson = exchange.base === 'form' || wantsPage(exchange)
      if (!isForPerson || !(error instanceof HttpError)) return outgoing.refuse(error)
      // Opening a form again is no mistake, unlike posting it again.
      const isReopened = exchange.base === 'form' && error.status === 409 && exchange.request.method === 'GET'
      const title = exchange.base === 'form' ? 'This form cannot take answers' : 'Nothing has changed'
      await outgoing.answer(await page(isReopened ? 200 : error.status, title, error.message))
    }
  }

  private async take(exchange: Exchange, outgoing: Outgoing): Promise<void> {
    const {database, resumeUrls} = this.parts
    const call = new IncomingCall(exchange.request, exchange.search, this.parts)
    const [id = '', ...rest] = exchange.path.split('/').map(decodeSegment)
    // People also add a suffix to the whole URL, where it lands after the signature.
    const [signature = '', ...appended] = `${call.query.signature ?? ''}`.split('/')
    const isSigned = resumeUrls.isSigned(id, signature)
    if (!isSigned && call.query.question !== undefined) {
      return outgoing.answer(await this.answerQuestion(id, rest.join('/'), exchange, call))
    }
    let attemptId = id
    try {
      let row = await database.read(() => find(id))
      if (isSigned && (!row || isFinal(row.status))) {
        // A URL that has been handed out follows its execution into a retry.
        attemptId = (await database.read(() => newestAttempt(id)))?.id ?? id
        if (attemptId !== id) row = await database.read(() => find(attemptId))
      }
      if (!row) throw new HttpError(404, `The execution "${id}" does not exist.`)
      if (!isSigned) return outgoing.answer(await wrongSignature(exchange))
      await this.untilPaused(row)
      await this.resume(attemptId, [...rest, ...appended].join('/'), exchange, call, outgoing)
    } catch (error) {
      // It may be this very page that has moved the execution on.
      const hasMovedOn = error instanceof HttpError && (error.status === 404 || error.status === 409)
      const repeated =
        hasMovedOn && isSigned && exchange.base === 'form' && (await this.answerToRepeat(attemptId, call))
      if (!repeated) throw error
      await outgoing.answer(repeated)
    }
  }

  private async answerQuestion(
    id: string,
    node: string,
    exchange: Exchange,
    call: IncomingCall,
  ): Promise<CallerResponse> {
    const link = this.parts.resumeUrls.answerIn(id, node, call.query)
    if (!link) return wrongSignature(exchange)
    const {AnswerCall} = await import('./answers.js')
    return new AnswerCall(link, call, this.parts).respond()
  }

  private async answerToRepeat(id: string, call: IncomingCall): Promise<CallerResponse | undefined> {
    const {answerToRepeat} = await import('../../nodes/forms/receive.js')
    const receipts = Receipts.ofExecution(id, this.parts)
    return answerToRepeat({call, files: this.parts.files, recall: (receipt) => receipts.recall(receipt, call)})
  }

  private async untilPaused(first: ExecutionRow): Promise<void> {
    const deadline = this.parts.clock.monotonic() + EARLY_CALL_MS
    let row: ExecutionRow | undefined = first
    while (row && !row.hasPausedForCall && !isFinal(row.status) && this.parts.clock.monotonic() < deadline) {
      await sleep(POLL_MS)
      row = await this.parts.database.read(() => find(first.id))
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
    const {database, deployment, pauses, settings} = this.parts
    const {publicUrl, paths} = settings.http
    const row = await database.read(() => find(id))
    const wait = row && (await pauses.callAwaitedBy(row))
    if (!row || !wait) throw notWaiting(id, row)
    // A credential may have changed in another process, and a wake does not check the revision.
    await deployment.refresh()
    const context = new CalledNode(call, wait, this.parts, row.epoch)
    const all = await wait.endpoints()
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
    call.url = [
      publicUrl,
      base === 'form' ? paths.formWaiting : paths.webhookWaiting,
      exchange.path.split('/')[0],
      suffix,
    ]
      .filter(Boolean)
      .join('/')
    const reception = await wait.resumable.receive(context)
    if (reception.kind === 'answer') return outgoing.answer(reception.response)
    const wake = {kind: 'items', items: reception.items[0] ?? []} as const
    const key = reception.receipt && context.receipts.keyFor(reception.receipt)
    const isWoken = await admitAndAnswer(reception, context.receipts, outgoing, this.parts.callers, async (caller) =>
      (await pauses.wake({id, epoch: row.epoch, wake, caller, key})) ? id : undefined,
    )
    if (!isWoken) throw notWaiting(id, await database.read(() => find(id)))
  }
}

/** Browsers name HTML first. Some scripts accept it too, further down their list. */
function wantsPage({request}: Exchange): boolean {
  return request.headers.accept?.startsWith('text/html') ?? false
}

async function page(status: number, title: string, message: string): Promise<CallerResponse> {
  return (await import('../../nodes/forms/page.js')).notice(status, title, message)
}

async function wrongSignature(exchange: Exchange): Promise<CallerResponse> {
  if (!wantsPage(exchange)) return jsonResponse(401, {error: 'Invalid token'})
  const advice = 'It may have been cut off or altered. Nothing has changed. Open the whole link, as it was sent to you.'
  return page(401, 'This link is not valid', advice)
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
