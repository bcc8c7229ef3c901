// What `calls`, `hosted` and `agent` call: a warehouse, Telegram and OpenAI, which all answer at once.
// It is also the collector of `tracing`.
import {createServer} from 'node:http'
import type {AddressInfo} from 'node:net'
import {buffer, text} from 'node:stream/consumers'

interface Body {
  readonly sku?: string
  readonly count?: number
  readonly chat_id?: string
  readonly text?: string
  readonly messages?: {role: string; content: unknown}[]
  readonly stream?: boolean
}

/** Has the tool `stock` look up the question's number, and then tells what it found. */
function completion({messages = [], stream}: Body): object {
  const last = messages.at(-1)
  const number = /\d+/.exec(JSON.stringify(last?.content))?.[0]
  const lookUp = {
    index: 0,
    id: `call_${number}`,
    type: 'function',
    function: {name: 'stock', arguments: `{"sku":${number}}`},
  }
  const isAnswered = last?.role === 'tool'
  const message = isAnswered ? {content: `${number} in stock`} : {content: null, tool_calls: [lookUp]}
  const choice = {
    [stream ? 'delta' : 'message']: {role: 'assistant', ...message},
    finish_reason: isAnswered ? 'stop' : 'tool_calls',
  }
  const usage = {prompt_tokens: 20, completion_tokens: 5, total_tokens: 25}
  return {id: `chat_${number}`, created: 1, model: 'gpt-4o-mini', choices: [{index: 0, ...choice}], usage}
}

function answerTo({pathname, searchParams}: URL, body: Body): object {
  if (pathname === '/spans') return {spans}
  if (pathname === '/stock') return {count: Number(searchParams.get('sku')) % 97}
  if (pathname === '/reservations') return {reserved: `${body.count} of ${body.sku}`}
  if (pathname.endsWith('/sendMessage')) return {ok: true, result: {message_id: Number(body.chat_id), text: body.text}}
  return pathname.endsWith('/chat/completions') ? completion(body) : {}
}

let spans = 0

/** Each span's name is written out once, so counting needs no decoder. */
function countSpans(body: Buffer): void {
  for (let at = body.indexOf('.execute'); at >= 0; at = body.indexOf('.execute', at + 1)) spans++
}

const server = createServer(async (request, response) => {
  if (request.url === '/v1/traces') {
    countSpans(await buffer(request))
    return void response.end()
  }
  const body: Body = JSON.parse((await text(request)) || '{}')
  const json = JSON.stringify(answerTo(new URL(`${request.url}`, 'http://service'), body))
  response.setHeader('content-type', body.stream ? 'text/event-stream' : 'application/json')
  response.end(body.stream ? `data: ${json}\n\ndata: [DONE]\n\n` : json)
})
server.listen(0, '127.0.0.1', () => process.send?.((server.address() as AddressInfo).port))
process.on('disconnect', () => process.exit())
