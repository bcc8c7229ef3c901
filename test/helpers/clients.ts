import {randomUUID} from 'node:crypto'
import {Client} from '@modelcontextprotocol/sdk/client/index.js'
import {SSEClientTransport} from '@modelcontextprotocol/sdk/client/sse.js'
import {StreamableHTTPClientTransport} from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import {EventSourceParserStream} from 'eventsource-parser/stream'
import {onTestFinished} from 'vitest'
import {API_KEY, chain, type Instance, nodes} from './instance.js'

export const ai = (name: string, type: string, typeVersion: number, parameters: object = {}) => ({
  name,
  type: `@n8n/n8n-nodes-langchain.${type}`,
  typeVersion,
  parameters,
})
export const codeTool = (name: string, jsCode: string, more = {}) => ai(name, 'toolCode', 1.3, {jsCode, ...more})
export const httpTool = (name: string, url: string) => nodes.node(name, 'httpRequestTool', 4.2, {url})
export const echo = codeTool('echo', 'return "got " + query')

/** Publishes an MCP Server Trigger with these tools. */
export async function serveTools(instance: Instance, tools: object[], parameters = {}, rest = {}) {
  const path = randomUUID()
  const all = [{...ai('Server', 'mcpTrigger', 2, {path, ...parameters}), ...rest}, ...tools]
  const workflow = await instance.create(all)
  const links = tools.map(({name}) => [name, {ai_tool: [[{node: 'Server', type: 'ai_tool', index: 0}]]}])
  await instance.must('PUT', `/workflows/${workflow.id}`, {...chain(all), connections: Object.fromEntries(links)})
  await instance.must('POST', `/workflows/${workflow.id}/publish`)
  return {...workflow, url: `${instance.url}/mcp/${path}`}
}

/** The official client. */
export async function connect(url: string, {sse = false, ...options} = {}) {
  const client = new Client({name: 'test', version: '1'})
  await client.connect(new (sse ? SSEClientTransport : StreamableHTTPClientTransport)(new URL(url), options))
  onTestFinished(() => client.close())
  return client
}

/** A tool's text, marked if it is an error. */
export async function use(client: Client, name: string, input?: object) {
  const {isError, content} = await client.callTool({name, arguments: input})
  return `${isError ? 'Error: ' : ''}${content[0].text}`
}

export const chatTrigger = (parameters = {}) => ({
  ...ai('Chat', 'chatTrigger', 1.4, {public: true, mode: 'webhook', ...parameters}),
  webhookId: randomUUID(),
})
export const say = (name: string, responseBody = name) => ({
  ...nodes.respond({respondWith: 'text', responseBody}),
  name,
})

export async function startChat(instance: Instance, workflowId: string) {
  const request = {mode: 'chat', input: {chatInput: 'hi'}}
  return (await instance.must('POST', `/workflows/${workflowId}/run`, request)).executionId
}

/** Reads an execution's events into `seen` as they come. `done` resolves when the connection ends or breaks. */
export async function listen(url: string, executionId: string, lastId?: string) {
  const headers = {'x-n8n-api-key': API_KEY, ...(lastId && {'last-event-id': lastId})}
  const response = await fetch(`${url}/api/v1/executions/${executionId}/events`, {headers})
  const seen = []
  const write = ({id, event, data}) => void seen.push({id, told: brief(event, JSON.parse(data))})
  const events = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream())
  const done = events.pipeTo(new WritableStream({write})).catch(() => {})
  const told = () => seen.map((event) => event.told)
  return {status: response.status, seen, told, done: done.then(told)}
}

function brief(event: string, data) {
  const detail = event === 'chunk' ? [data.type, data.content?.slice(0, 40)] : [data.node, data.status]
  return [event, ...detail].filter(Boolean).join(' ')
}

/** The events of a `say` node. */
export const said = (name: string) => ['chunk begin', `chunk item ${name}`, 'chunk end', `node ${name}`]
