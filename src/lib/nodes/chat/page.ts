import {createHash} from 'node:crypto'
import type {CallerResponse} from '../../engine/host.js'
import type {Json, JsonObject} from '../../support/json.js'
import {html, Markup} from '../forms/markup.js'
import {pageResponse} from '../forms/page.js'

const STYLE = `
#log p { width: fit-content; max-width: 85%; padding: .5rem .75rem; border: 1px solid var(--line); border-radius: .5rem; white-space: pre-wrap }
#log .mine { margin-left: auto; background: var(--page) }
form { display: flex; gap: .5rem }
`

/** A reply is one JSON value, or a chunk a line. All of it goes into the page as text. */
const SCRIPT = `
const form = document.querySelector('form')
const sessionId = crypto.getRandomValues(new Uint32Array(4)).join('-')
const say = (textContent, className = '') =>
  document.getElementById('log').appendChild(Object.assign(document.createElement('p'), {textContent, className}))
const parse = (line) => { try { return JSON.parse(line) } catch { return line } }
async function ask(chatInput) {
  const body = JSON.stringify({action: 'sendMessage', sessionId, chatInput})
  const response = await fetch(location.origin + location.pathname, {method: 'POST', headers: {'content-type': 'application/json'}, body})
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
  let bubble, whole = '', unread = ''
  for (let part; !(part = await reader.read()).done; form.scrollIntoView()) {
    const lines = (unread + part.value).split('\\n')
    unread = lines.pop()
    for (const line of lines) {
      const chunk = parse(line)
      if (!chunk?.metadata) whole += line + '\\n'
      else if (chunk.type === 'begin') bubble = say('')
      else if (chunk.type === 'item') (bubble ??= say('')).append(chunk.content ?? '')
      else if (chunk.type === 'error') say(chunk.content, 'problem')
    }
  }
  whole += unread
  const reply = parse(whole)
  if (whole) say(reply?.output ?? reply?.text ?? reply?.message ?? whole, response.ok ? '' : 'problem')
}
form.addEventListener('submit', async (event) => {
  event.preventDefault()
  const text = form.elements.message.value
  form.reset()
  say(text, 'mine')
  await ask(text).catch((error) => say(error.message, 'problem'))
  form.scrollIntoView()
})`

const SCRIPT_POLICY = `script-src 'sha256-${createHash('sha256').update(SCRIPT).digest('base64')}'; connect-src 'self'`

/** The page of a hosted chat. It loads nothing from elsewhere, and runs no script but its own. */
export function chatPage(initialMessages: Json | undefined, options: JsonObject): CallerResponse {
  const {title, subtitle, inputPlaceholder} = options
  const greetings = `${initialMessages ?? ''}`.split('\n').filter((line) => line.trim())
  const content = html`<p class="description">${`${subtitle ?? ''}`}</p>
<div id="log" role="log">${greetings.map((line) => html`<p>${line}</p>`)}</div>
<form>
<input name="message" aria-label="Message" placeholder="${`${inputPlaceholder ?? ''}`}" autocomplete="off" required autofocus>
<button>Send</button>
</form>
<script>${new Markup(SCRIPT)}</script>`
  const page = pageResponse(200, {title: `${title || 'Chat'}`, content, css: STYLE})
  const policy = `${page.headers['content-security-policy']}; ${SCRIPT_POLICY}`
  return {...page, headers: {...page.headers, 'content-security-policy': policy}}
}
