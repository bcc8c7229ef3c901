import type {CallerResponse} from '../../engine/host.js'
import type {Question} from '../../workflow/question.js'
import {html} from '../forms/markup.js'
import {notice, pageResponse} from '../forms/page.js'

const CLOSED = {
  same: 'This answer had been recorded already.',
  other: 'This question had been answered already, and the first answer stands.',
  unknown: 'This question has been answered already, or is no longer open.',
}

export type WhyClosed = keyof typeof CLOSED

export function closedPage(why: WhyClosed): CallerResponse {
  return notice(200, 'Nothing has changed', `${CLOSED[why]} You can close this page.`)
}

export function recordedPage(css?: string): CallerResponse {
  return notice(200, 'Thank you', 'Your answer has been recorded. You can close this page.', css)
}

export function previewPage(): CallerResponse {
  return notice(200, 'Nothing has been answered', 'To answer, open this link in a web browser.')
}

export function approvalPage(
  {message, approveLabel, declineLabel}: Question & {readonly kind: 'approval'},
  links: {readonly approve: string; readonly decline: string},
): CallerResponse {
  const content = html`<p class="description">${message}</p>
<form class="buttons" method="post" action="${links.approve}">
<button type="submit">${approveLabel}</button>
${declineLabel && html`<button class="secondary" type="submit" formaction="${links.decline}">${declineLabel}</button>`}
</form>`
  return pageResponse(200, {title: 'Your approval', content})
}
