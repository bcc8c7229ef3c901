import type {CallerResponse} from '../../engine/host.js'
import type {Call, CallContext, EarlierCall, Reception, ReplyPlan, RequestBody} from '../../engine/trigger.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {checkAccess} from '../webhook/access.js'
import {answersIn, problemWith} from './answers.js'
import {type Form, formOf} from './form.js'
import {blankForm, rejectedForm, returnedForm} from './form-page.js'
import {PLAIN_LOOK, presenter, thanks} from './outcome.js'
import {notice} from './page.js'
import {isFormNode, isFormTrigger, leadsOn} from './sequence.js'
import {hasSameFields, newPosting, occasionOf, positionsOn, STAMP_NAME, type Stamp, stampIn} from './stamp.js'
import {submittedItem} from './submission.js'

const REASONS = {
  passed: 'The form that you filled in takes no more answers. The one below is another.',
  changed: 'It has changed since you opened it. Check your answers, and send it again.',
  used: 'That page has been sent before, with other answers. To send these as well, send it again.',
}

export const NOT_MULTIPART = notice(415, 'The form was not sent', 'A form must be posted as multipart/form-data.')

const answer = (response: CallerResponse): Reception => ({kind: 'answer', response})

/** Takes a call for a Form Trigger or a Wait: a GET is shown the form, and a post that fills it in rightly runs. */
export async function receiveForm(context: CallContext): Promise<Reception> {
  const {call, node} = context
  const parameters = await context.parameters()
  const form = formOf(node, parameters)
  // A further page is filled in from the address at which its trigger was called.
  const query = isFormNode(node) && isJsonObject(parameters.query) ? parameters.query : queryOf(context)
  if (form.ignoresBots && (await import('isbot')).isbot(call.headers['user-agent'])) {
    return answer(notice(401, 'This form is for people', 'Open it in a browser.'))
  }
  const {refusal} = await checkAccess(context, form)
  if (refusal) return answer(refusal)
  if (call.method === 'GET') return answer(blankForm(form, newPosting(form, context), query))
  if (!isMultipart(call)) return answer(NOT_MULTIPART)
  const body = await call.body()
  const stamp = await stampIn(body, context.files)
  const outdated = stamp && (await answerToOutdated(stamp, body, {form, query}, context))
  if (outdated) return answer(outdated)
  const answers = answersIn(body, form.fields)
  if (answers.some(problemWith)) return answer(rejectedForm(form, newPosting(form, context), answers))
  const item = submittedItem(answers, {node, form, timezone: context.timezone, more: circumstances(form, context)})
  const run = {kind: 'run', items: [[item]] as Item[][], receipt: stamp?.receipt} as const
  if (goesOn(context)) return {...run, reply: {mode: 'onward', responseFor: (id) => context.onward(id)}}
  return {...run, reply: replyPlanOf(form), present: presenter(form)}
}

/** For a post to an execution that no longer waits for it: whether the same page was taken before. */
export async function earlierPost({
  call,
  files,
  recall,
}: Pick<CallContext, 'call' | 'files' | 'recall'>): Promise<EarlierCall | undefined> {
  const stamp = isMultipart(call) && (await stampIn(await call.body(), files))
  return stamp ? recall(stamp.receipt) : undefined
}

/** Gives nothing for a page that may count: one that was drawn for this form and pause, and has not counted yet. */
async function answerToOutdated(
  stamp: Stamp,
  body: RequestBody,
  {form, query}: {readonly form: Form; readonly query: JsonObject},
  context: CallContext,
): Promise<CallerResponse | undefined> {
  const isForThis = stamp.occasion === occasionOf(context)
  const earlier = await context.recall(stamp.receipt)
  if (earlier?.isSame && goesOn(context)) return context.onward(earlier.executionId)
  if (earlier?.isSame) return presenter(isForThis ? form : PLAIN_LOOK)(earlier.response)
  const anew = newPosting(form, context)
  // What was said to another question is not offered as the answer to this one.
  if (!isForThis) return returnedForm(form, anew, answersIn({files: []}, form.fields), query, REASONS.passed)
  if (!earlier && hasSameFields(stamp, form)) return undefined
  const answers = answersIn(body, form.fields, positionsOn(stamp, form))
  return returnedForm(form, anew, answers, query, earlier ? REASONS.used : REASONS.changed)
}

function goesOn({node, scope, graph}: CallContext): boolean {
  return leadsOn(node, scope.workflow, graph)
}

export function isMultipart({headers}: Call): boolean {
  return /^multipart\/form-data/i.test(headers['content-type'] ?? '')
}

/** A Wait's query is only its signature. */
function queryOf({node, call}: CallContext): JsonObject {
  const {[STAMP_NAME]: _ours, ...query} = call.query
  return isFormTrigger(node) ? query : {}
}

function circumstances({showsHeaders}: Form, context: CallContext): JsonObject {
  const {call} = context
  const query = queryOf(context)
  const {authorization: _password, ...headers} = call.headers
  return {
    ...(Object.keys(query).length > 0 && {formQueryParameters: query}),
    ...(showsHeaders && {headers}),
  }
}

function replyPlanOf(form: Form): ReplyPlan {
  const {responseMode: mode} = form
  if (mode === 'onReceived') return {mode, response: thanks(form)}
  return mode === 'lastNode' ? {mode, status: 200, headers: {}, data: 'noData'} : {mode}
}
