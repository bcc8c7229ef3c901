import {DateTime} from 'luxon'
import type {CallerResponse} from '../../engine/host.js'
import type {CallContext, Reception, ReplyPlan} from '../../engine/trigger.js'
import type {JsonObject} from '../../support/json.js'
import {checkAccess} from '../webhook/access.js'
import {answersIn, itemOf, problemWith} from './answers.js'
import {type Form, formOf, isFormTrigger} from './form.js'
import {blankForm, rejectedForm} from './form-page.js'
import {forwarding, notice} from './page.js'

const answer = (response: CallerResponse): Reception => ({kind: 'answer', response})

/** Takes a call for a Form Trigger or a Wait: a GET is shown the form, and a post that fills it in rightly runs. */
export async function receiveForm(context: CallContext): Promise<Reception> {
  const {call, node} = context
  const form = formOf(node, await context.parameters())
  if (form.ignoresBots && (await import('isbot')).isbot(call.headers['user-agent'])) {
    return answer(notice(401, 'This form is for people', 'Open it in a browser.'))
  }
  const {refusal} = await checkAccess(context, form)
  if (refusal) return answer(refusal)
  if (call.method === 'GET') return answer(blankForm(form, isFormTrigger(node) ? call.query : {}))
  if (!/^multipart\/form-data/i.test(call.headers['content-type'] ?? '')) {
    return answer(notice(415, 'The form was not sent', 'A form must be posted as multipart/form-data.'))
  }
  const answers = answersIn(await call.body(), form.fields)
  if (answers.some(problemWith)) return answer(rejectedForm(form, answers))
  const item = itemOf(answers)
  Object.assign(item.json, circumstances(form, context))
  return {kind: 'run', items: [[item]], reply: replyPlanOf(form), present: (response) => present(response, form)}
}

function circumstances({usesWorkflowTimezone, showsHeaders}: Form, {call, node, timezone}: CallContext): JsonObject {
  const hasQuery = isFormTrigger(node) && Object.keys(call.query).length > 0
  const {authorization: _password, ...headers} = call.headers
  return {
    submittedAt: DateTime.now()
      .setZone(usesWorkflowTimezone ? timezone : 'UTC')
      .toISO(),
    formMode: 'production',
    ...(hasQuery && {formQueryParameters: call.query}),
    ...(showsHeaders && {headers}),
  }
}

function replyPlanOf(form: Form): ReplyPlan {
  const {responseMode: mode} = form
  if (mode === 'onReceived') return {mode, response: thanks(form)}
  return mode === 'lastNode' ? {mode, status: 200, headers: {}, data: 'noData'} : {mode}
}

function thanks({redirectUrl, css, thanks}: Form): CallerResponse {
  return redirectUrl ? forwarding(redirectUrl, css) : notice(200, 'Thank you', thanks, css)
}

/** A person gets a page, unless a Respond to Webhook node has something of its own to say. */
function present(response: CallerResponse, form: Form): CallerResponse {
  const {status, headers, body} = response
  // After a 307, the browser would post the answers to the new address too.
  if (headers.location && (status === 307 || status === 308)) return {...response, status: 303}
  if (status >= 500) return notice(status, 'Something went wrong', 'Your answers could not be processed.', form.css)
  return status === 200 && !body ? thanks(form) : response
}
