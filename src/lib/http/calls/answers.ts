import {setTimeout as sleep} from 'node:timers/promises'
import type {CallerResponse} from '../../engine/host.js'
import {closedPage, type WhyClosed} from '../../nodes/questions/pages.js'
import {receiveVisit} from '../../nodes/questions/receive.js'
import type {Pauses} from '../../runtime/waits/pauses.js'
import type {Standing} from '../../runtime/waits/questions.js'
import type {SignedAnswer} from '../../runtime/waits/resume-urls.js'
import type {ExecutionRow} from '../../store/execution-row.js'
import {findByKey} from '../../store/queries/admission.js'
import {find} from '../../store/queries/executions.js'
import {HttpError} from '../refusals.js'
import type {IncomingCall} from './incoming-call.js'
import {type ReceiptParts, Receipts} from './receipts.js'

/** How long a click is held when it is quicker than the node that sent its link. */
const EARLY_CLICK_MS = 20_000
const POLL_MS = {least: 25, most: 250}
const METHODS = ['GET', 'HEAD', 'POST']

export interface AnswerParts extends ReceiptParts {
  readonly pauses: Pauses
}

/** One call of a link that a Send and Wait node has sent, whose signature holds. */
export class AnswerCall {
  /** Committed with the answer, to tell whoever comes later that it has counted. */
  private readonly key: ReturnType<Receipts['keyFor']>

  constructor(
    private readonly link: SignedAnswer,
    private readonly call: IncomingCall,
    private readonly parts: AnswerParts,
  ) {
    const receipt = {id: `question ${link.questionId}`, digest: `${link.approved}`}
    this.key = Receipts.ofExecution(link.executionId, parts).keyFor(receipt)
  }

  async respond(): Promise<CallerResponse> {
    const {link, call, key} = this
    const {pauses, clock} = this.parts
    if (!METHODS.includes(call.method)) throw new HttpError(404, `This link takes no ${call.method} request.`)
    const open = await this.untilAsked()
    if (open.state === 'coming')
      throw new HttpError(503, 'Nothing has been answered yet. Try the link again in a moment.')
    // The leader may be a moment late in ending a wait, or be down.
    if (open.state === 'closed' || (open.waitTill ?? Number.POSITIVE_INFINITY) < clock.now()) return this.closed()
    const links = await pauses.questions.linksTo(open)
    const {page, item} = await receiveVisit(open, {call, approved: link.approved, links, now: () => clock.now()})
    if (!item) return page
    const isWoken = await pauses.wake({
      id: open.executionId,
      epoch: open.epoch,
      wake: {kind: 'items', items: [item]},
      key,
    })
    return isWoken ? page : this.closed()
  }

  private async untilAsked(): Promise<Standing> {
    const {pauses, clock} = this.parts
    const deadline = clock.monotonic() + EARLY_CLICK_MS
    const mayHold = (): boolean => clock.monotonic() < deadline && this.call.isAwaited
    for (;;) {
      const standing = await pauses.questions.standingOf(this.link.executionId, this.link.questionId)
      if (standing.state !== 'coming' || !mayHold()) return standing
      await this.untilChanged(standing.row, mayHold)
    }
  }

  /** Only the row is polled, as the run may be large. */
  private async untilChanged({id, status, epoch}: ExecutionRow, mayHold: () => boolean): Promise<void> {
    for (let pauseMs = POLL_MS.least; mayHold(); pauseMs = Math.min(2 * pauseMs, POLL_MS.most)) {
      await sleep(pauseMs)
      const row = await this.parts.database.read(() => find(id))
      if (row?.status !== status || row.epoch !== epoch) return
    }
  }

  private async closed(): Promise<CallerResponse> {
    return closedPage(await this.whyClosed())
  }

  private async whyClosed(): Promise<WhyClosed> {
    const {scope, name, alias = name} = this.key
    const isTaken = async (key: string): Promise<boolean> =>
      (await this.parts.database.read(() => findByKey(scope, key))) !== undefined
    if (!(await isTaken(name))) return 'unknown'
    return this.link.approved !== undefined && (await isTaken(alias)) ? 'same' : 'other'
  }
}
