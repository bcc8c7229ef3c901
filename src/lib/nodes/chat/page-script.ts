// What runs in the page of a hosted chat. Whatever it is told goes into the page as text.

const SHOWING = `
const form = document.querySelector('form')
const sessionId = crypto.getRandomValues(new Uint32Array(4)).join('-')
const root = location.origin + location.pathname.slice(0, location.pathname.lastIndexOf(form.dataset.base))
const element = (tag, fields) => Object.assign(document.createElement(tag), fields)
const textOf = (value) => (typeof value === 'object' && value !== null ? JSON.stringify(value, null, 2) : String(value ?? ''))
const showBusy = (isBusy) => { document.getElementById('busy').textContent = isBusy ? 'Working on a reply…' : '' }
function say(value, className = '') {
  const bubble = document.getElementById('log').appendChild(element('p', {textContent: textOf(value), className}))
  form.scrollIntoView()
  return bubble
}
const parse = (line) => { try { return JSON.parse(line) } catch { return line } }
const messageOf = (chatInput) => JSON.stringify({action: 'sendMessage', sessionId, chatInput})
const allowSending = (isAllowed) => { form.elements.send.disabled = !isAllowed }`

/** An answer is one JSON value, a chunk a line, or the key to a socket. */
const POSTING = `
const NO_REPLY = 'Your message was received, but no reply was given.'
const REFUSALS = {
  404: 'This chat is no longer available. Your message was not received.',
  413: 'Your message is too long, and was not received.',
  503: 'This chat cannot answer right now. Try again in a moment.',
}
async function post(chatInput) {
  const request = {method: 'POST', headers: {'content-type': 'application/json'}, body: messageOf(chatInput)}
  const response = await fetch(location.origin + location.pathname, request)
  if (REFUSALS[response.status] && (await response.clone().json().catch(() => {}))?.code) return say(REFUSALS[response.status], 'problem')
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
  let bubble, hasSpoken, whole = '', unread = ''
  for (let part; !(part = await reader.read()).done; form.scrollIntoView()) {
    const lines = (unread + part.value).split('\\n')
    unread = lines.pop()
    for (const line of lines) {
      const chunk = parse(line)
      if (!chunk?.metadata) whole += line + '\\n'
      else if (chunk.type === 'begin') bubble = undefined
      else if (chunk.type === 'item' && textOf(chunk.content)) (bubble ??= say('')).append(textOf(chunk.content))
      else if (chunk.type === 'error') bubble = say(chunk.content, 'problem')
      hasSpoken ||= Boolean(bubble)
    }
  }
  whole += unread
  const reply = parse(whole)
  if (hasSocket && response.ok) await listen(reply)
  else if (whole) say(textOf(reply?.output ?? reply?.text ?? reply?.message ?? reply) || NO_REPLY, response.ok ? '' : 'problem')
  else if (!hasSpoken) say(NO_REPLY, 'problem')
}`

/** A socket that is lost is opened again, and is then sent the standing message once more. */
const LISTENING = `
const hasSocket = form.dataset.socket === 'true'
const MAX_FAILURES = 60
let socket, standing
async function listen({executionId, resumeToken: token}) {
  const query = new URLSearchParams({sessionId, executionId, isPublic: true, token})
  let ending
  for (let failures = 0; !ending; failures++) {
    socket = new WebSocket(root.replace('http', 'ws') + '/chat?' + query)
    socket.onopen = () => { failures = 0 }
    socket.onmessage = ({data}) => hear(data)
    const closing = await new Promise((resolve) => { socket.onclose = resolve })
    allowSending(false)
    if (![1001, 1006].includes(closing.code) || failures >= MAX_FAILURES) ending = closing
    else await new Promise((resolve) => setTimeout(resolve, Math.min(250 * 2 ** failures, 5000)))
  }
  socket = undefined
  moveOn()
  if (ending.code !== 1000) say(ending.reason || 'The connection was lost.', 'problem')
  else if (ending.reason && ending.reason !== 'success') say('Error in workflow', 'problem')
}
function hear(frame) {
  if (frame === 'n8n|heartbeat') return socket.send('n8n|heartbeat-ack')
  if (frame === 'n8n|continue') return moveOn()
  const given = parse(frame)
  const asked = given?.type === 'with-buttons' && Array.isArray(given.buttons) ? given : {text: frame, buttons: []}
  if (standing?.frame !== frame) {
    moveOn()
    const choices = element('fieldset', {className: 'choices'})
    choices.append(...asked.buttons.map(buttonFor))
    say(asked.text).append(choices)
    standing = {frame, choices}
  }
  allowSending(!asked.blockUserInput)
  showBusy(false)
}
function moveOn() {
  standing?.choices.remove()
  standing = undefined
  allowSending(false)
  showBusy(true)
}
function buttonFor({text, link, type}) {
  // The page may have been reached by another address than the public one, and may call only its own.
  const at = String(link).lastIndexOf(form.dataset.waiting, String(link).indexOf('?'))
  async function onclick() {
    const {choices} = standing
    const mine = say(text, 'mine')
    choices.disabled = true
    const response = at < 0 ? undefined : await fetch(root + link.slice(at)).catch(() => {})
    choices.disabled = false
    if (response?.ok) return
    mine.remove()
    say('The answer was not taken.', 'problem')
  }
  return element('button', {type: 'button', textContent: text, className: type === 'secondary' ? 'secondary' : '', onclick})
}`

const SENDING = `
let unanswered = 0
form.addEventListener('submit', async (event) => {
  event.preventDefault()
  const text = form.elements.message.value
  form.reset()
  say(text, 'mine')
  if (socket) {
    socket.send(messageOf(text))
    return moveOn()
  }
  if (hasSocket) allowSending(false)
  showBusy(++unanswered > 0)
  await post(text).catch(() => say('The connection was lost before the reply was complete.', 'problem'))
  showBusy(--unanswered > 0)
  allowSending(true)
})`

export const SCRIPT = SHOWING + POSTING + LISTENING + SENDING
