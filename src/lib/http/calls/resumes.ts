import {setTimeout as sleep} from 'node:timers/promises'
import type {CallerResponse} from '../../engine/host.js'
import {jsonResponse} from '../../engine/responses.js'
import type {EarlierCall} from '../../engine/trigger.js'
import {isPage} from '../../nodes/forms/sequence.js'
import type {Pauses} from '../../runtime/waits/pauses.js'
import type {ResumeUrls} from '../../runtime/waits/resume-urls.js'
import {decodeSegment} from '../../runtime/workflows/routes.js'
import {type ExecutionRow, isFinal} from '../../store/execution-row.js'
import {find} from '../../store/queries/executions.js'
import {newestAttempt} from '../../store/queries/retries.js'
import {HttpError, statusOf, wantsPage} from '../refusals.js'
import {admitAndAnswer} from './answering.js'
import {CalledNode, type CallParts} from './called-node.js'
import {allowCrossOrigin} from './cors.js'
import {IncomingCall} from './incoming-call.js'
import {nextStepAt, sendOnward} from './onward.js'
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

/** A call whose signature holds. */
interface Resuming {
  /** Of the execution's newest attempt. */
  readonly id: string
  readonly suffix: string
  readonly exchange: Exchange
  readonly call: IncomingCall
  readonly outgoing: Outgoing
  readonly onlyPages?: boolean
}

/** Turns calls of resume URLs into wakes. */
export class ResumeCalls {
  constructor(private readonly parts: ResumeParts) {}

  async serve(exchange: Exchange): Promise<void> {
    const outgoing = new Outgoing(exchange.response, this.parts)
    try {
      await this.take(exchange, outgoing)
    } catch (error) {
      const isForm = exchange.base === 'form'
      // Opening a form again is no mistake, unlike posting it again.
      const isReopened = isForm && exchange.request.method === 'GET' && statusOf(error) === 409
      if (isReopened) return outgoing.answer({...(await problemPage(error)), status: 200})
      outgoing.refuse(error, isForm || wantsPage(exchange.request.headers))
    }
  }

  private async take(exchange: Exchange, outgoing: Outgoing): Promise<void> {
    const {database, resumeUrls} = this.parts
    const call = new IncomingCall(exchange.request, exchange.search, this.parts)
    const [id = '', ...rest] = exchange.path.split('/').map(decodeSegment)
    // People also add a suffix to the whole URL, where it lands after the signature.
    const [signature = '', ...appended] = `${call.query.signature ?? ''}`.split('/')
    const suffix = [...rest, ...appended].join('/')
    const mayBePage = exchange.base === 'form' && !suffix
    const isVisitor = mayBePage && resumeUrls.isSignedForPages(id, signature)
    const isSigned = isVisitor || resumeUrls.isSigned(id, signature)
    if (!isSigned && call.query.question !== undefined) {
      return outgoing.answer(await this.answerQuestion(id, rest.join('/'), exchange, call))
    }
    let row = await database.read(() => find(id))
    if (!isSigned && row) return outgoing.answer(await wrongSignature(exchange))
    if (!isSigned) throw unknownExecution(id)
    // A URL that has been handed out follows its execution into a retry.
    const attemptId = (!row || isFinal(row.status) ? (await database.read(() => newestAttempt(id)))?.id : id) ?? id
    if (attemptId !== id) row = await database.read(() => find(attemptId))
    const resuming = {id: attemptId, suffix, exchange, call, outgoing}
    if (isVisitor || (mayBePage && row && (await this.parts.pauses.hasFormNode(row)))) {
      if (row && call.method === 'POST') await this.untilPaused(row)
      return this.visit(resuming)
    }
    try {
      if (!row) throw unknownExecution(id)
      await this.untilPaused(row)
      await this.resume(resuming)
    } catch (error) {
      // It may be this very page that has moved the execution on.
      const earlier = hasMovedOn(error) && exchange.base === 'form' ? await this.earlierPost(resuming) : undefined
      if (!earlier?.isSame) throw error
      const {presenter, PLAIN_LOOK} = await import('../../nodes/forms/outcome.js')
      await outgoing.answer(presenter(PLAIN_LOOK)(earlier.response))
    }
  }

  /** For a form of several pages, whose person is always shown where it stands. */
  private async visit(resuming: Resuming): Promise<void> {
    const {id, call, outgoing} = resuming
    const {FormVisit} = await import('./form-visits.js')
    const {passedPage, waitingPage} = await import('../../nodes/forms/between-pages.js')
    const shown = call.method === 'GET' && (await new FormVisit(id, call, this.parts).respond())
    if (shown) return outgoing.answer(shown)
    try {
      await this.resume({...resuming, onlyPages: true})
    } catch (error) {
      if (!hasMovedOn(error)) throw error
      if (call.method === 'GET') return outgoing.answer(waitingPage(1))
      const url = this.parts.resumeUrls.forPages(id)
      const isRepeat = (await this.earlierPost(resuming))?.isSame
      await outgoing.answer(isRepeat ? sendOnward(url, call.headers) : passedPage(nextStepAt(url)))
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

  private async earlierPost({id, call}: Resuming): Promise<EarlierCall | undefined> {
    const {earlierPost} = await import('../../nodes/forms/receive.js')
    const receipts = Receipts.ofExecution(id, this.parts)
    return earlierPost({call, files: this.parts.files, recall: (receipt) => receipts.recall(receipt, call)})
  }

  private async untilPaused(first: ExecutionRow): Promise<void> {
    const deadline = this.parts.clock.monotonic() + EARLY_CALL_MS
    let row: ExecutionRow | undefined = first
    while (row && !row.hasPausedForCall && !isFinal(row.status) && this.parts.clock.monotonic() < deadline) {
      await sleep(POLL_MS)
      row = await this.parts.database.read(() => find(first.id))
    }
  }

  private async resume({id, suffix, exchange, call, outgoing, onlyPages}: Resuming): Promise<void> {
    const {request, response, base} = exchange
    const {database, deployment, pauses, settings} = this.parts
    const {publicUrl, paths} = settings.http
    const row = await database.read(() => find(id))
    const wait = row && (await pauses.callAwaitedBy(row))
    if (!row || !wait || (onlyPages && !isPage(wait.planned.node))) throw notWaiting(id, row)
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

async function problemPage(error: unknown): Promise<CallerResponse> {
  return (await import('../problem-pages.js')).problemPage(error)
}

async function wrongSignature({request}: Exchange): Promise<CallerResponse> {
  const error = 'Invalid token'
  return wantsPage(request.headers) ? problemPage(new HttpError(401, error)) : jsonResponse(401, {error})
}

function hasMovedOn(error: unknown): boolean {
  return error instanceof HttpError && (error.status === 404 || error.status === 409)
}

function unknownExecution(id: string): HttpError {
  return new HttpError(404, `The execution "${id}" does not exist.`)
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
