import {createHash} from 'node:crypto'
import type {HttpSettings} from '../../config/http.js'
import type {CallerResponse} from '../../engine/host.js'
import type {Json, JsonObject} from '../../support/json.js'
import {html, Markup} from '../forms/markup.js'
import {pageResponse} from '../forms/page.js'
import {SCRIPT} from './page-script.js'

const STYLE = `
#log p { width: fit-content; max-width: 85%; padding: .5rem .75rem; border: 1px solid var(--line); border-radius: .5rem; white-space: pre-wrap }
#log .mine { margin-left: auto; background: var(--page) }
.choices { display: flex; flex-wrap: wrap; gap: .5rem; margin: .5rem 0 0; padding: 0; border: 0 }
.choices:empty { display: none }
button.secondary { background: var(--page); color: inherit }
button:disabled { opacity: .5; cursor: default }
form { display: flex; gap: .5rem }
form input { min-width: 0 }
form button { flex: none }
#busy { min-height: 1.5rem; margin: .5rem 0; font-style: italic }
`

const SCRIPT_POLICY = `script-src 'sha256-${createHash('sha256').update(SCRIPT).digest('base64')}'; connect-src 'self'`

/** The page of a hosted chat. It loads nothing from elsewhere, and runs no script but its own. */
export function chatPage(
  initialMessages: Json | undefined,
  options: JsonObject,
  {paths}: HttpSettings,
): CallerResponse {
  const {title, subtitle, inputPlaceholder, responseMode} = options
  const greetings = `${initialMessages ?? ''}`.split('\n').filter((line) => line.trim())
  const content = html`<p class="description">${`${subtitle ?? ''}`}</p>
<div id="log" role="log">${greetings.map((line) => html`<p>${line}</p>`)}</div>
<p id="busy" role="status"></p>
<form data-base="/${paths.webhook}/" data-waiting="/${paths.webhookWaiting}/" data-socket="${`${responseMode === 'responseNodes'}`}">
<input name="message" aria-label="Message" placeholder="${`${inputPlaceholder ?? ''}`}" autocomplete="off" required autofocus>
<button name="send">Send</button>
</form>
<script>${new Markup(SCRIPT)}</script>`
  const page = pageResponse(200, {title: `${title || 'Chat'}`, content, css: STYLE})
  const policy = `${page.headers['content-security-policy']}; ${SCRIPT_POLICY}`
  return {...page, headers: {...page.headers, 'content-security-policy': policy}}
}
