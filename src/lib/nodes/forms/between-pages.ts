import type {CallerResponse} from '../../engine/host.js'
import {html} from './markup.js'
import {notice, pageResponse} from './page.js'

// What a person is shown when their form has no page for them.

/** It reloads itself at the address that it has, so it leaves no trace in the browser's history. */
export function waitingPage(seconds: number): CallerResponse {
  const head = html`<meta http-equiv="refresh" content="${`${seconds}`}">`
  const content = html`<p role="status">Your answers so far have been received. This page moves on by itself when the next step is ready.</p>
<p>If that takes long, you can keep this page's address and come back later. <a href="">Check now</a></p>`
  return pageResponse(200, {title: 'Please wait', head, content})
}

export function finishedPage(): CallerResponse {
  return notice(200, 'Thank you', 'Your answers have been received, and there is nothing more to fill in.')
}

export function failedPage(): CallerResponse {
  const advice =
    'Your answers were received, but could not be processed. Start the form afresh, or tell whoever gave it to you.'
  return notice(500, 'Something went wrong', advice)
}

export function passedPage(onwardUrl: string): CallerResponse {
  const content = html`<p>These answers have not been recorded: that page had been sent already, or its time had run out. Any earlier answers stand.</p>
<p><a href="${onwardUrl}">Continue where the form is now</a></p>`
  return pageResponse(409, {title: 'Nothing has changed', content})
}

export function lostFilePage(): CallerResponse {
  return notice(
    404,
    'This file is no longer available',
    'Your answers were received. Ask whoever gave you the form for the file.',
  )
}
