import {isbot} from 'isbot'
import type {AnswerLink} from '../../engine/answer-links.js'
import type {CallerResponse} from '../../engine/host.js'
import type {Call} from '../../engine/trigger.js'
import type {Item} from '../../workflow/items.js'
import {answersIn, problemWith} from '../forms/answers.js'
import {blankForm, rejectedForm} from '../forms/form-page.js'
import {isMultipart, NOT_MULTIPART} from '../forms/receive.js'
import {postingTo} from '../forms/stamp.js'
import {type Asked, formAsked, formItem, verdictItem} from './answers.js'
import {approvalPage, previewPage, recordedPage} from './pages.js'

/** By these, a browser says that it fetches a page which nobody has asked for yet. */
const SPECULATION_HEADERS = ['sec-purpose', 'purpose', 'x-purpose', 'x-moz']

/** The call of a link whose signature holds, while its question is open. */
export interface Visit {
  readonly call: Call
  /** What the link says, if it is a button's. */
  readonly approved: boolean | undefined
  readonly links: AnswerLink
  readonly now: () => number
}

/** The page to show. With an item, the visit is the answer, and the page is shown once that is committed. */
export interface Visited {
  readonly page: CallerResponse
  readonly item?: Item
}

export async function receiveVisit({node, question}: Asked, visit: Visit): Promise<Visited> {
  const {call, approved, links, now} = visit
  if (question.kind !== 'approval') return receiveOnForm({node, question}, visit)
  if (approved === undefined) return {page: approvalPage(question, links)}
  return isByPerson(call) ? {page: recordedPage(), item: verdictItem(approved, now())} : {page: previewPage()}
}

async function receiveOnForm(asked: Asked<'text' | 'form'>, {call, now}: Visit): Promise<Visited> {
  const form = formAsked(asked)
  // The link names its pause, so the page needs no stamp.
  const posting = postingTo(call)
  if (call.method !== 'POST') return {page: blankForm(form, posting, {})}
  if (!isMultipart(call)) return {page: NOT_MULTIPART}
  const answers = answersIn(await call.body(), form.fields)
  if (answers.some(problemWith)) return {page: rejectedForm(form, posting, answers)}
  return {page: recordedPage(form.css), item: formItem(answers, now())}
}

/** Mail and chat services fetch a link to show a preview of it, or to scan it. */
function isByPerson({method, headers}: Call): boolean {
  const agent = headers['user-agent']
  if (method === 'HEAD' || !agent || isbot(agent)) return false
  return !SPECULATION_HEADERS.some((name) => /prefetch|preview/i.test(`${headers[name] ?? ''}`))
}
