import {once} from 'node:events'
import {cpSync, symlinkSync} from 'node:fs'
import {createServer} from 'node:http'
import {join, resolve} from 'node:path'
import {json} from 'node:stream/consumers'
import {onTestFinished} from 'vitest'
import {call, chain, nodes, until} from '../helpers/instance.js'
import {fixture, packagesFolder} from './installed.js'

export const KEY = 'key-of-the-model'
const KINDS = {model: 'ai_languageModel', notebook: 'ai_memory'}

/** Our own package of AI nodes, with the libraries that such a package brings. */
export function thinkersFolder() {
  const folder = packagesFolder(['n8n-nodes-thinker'])
  cpSync(fixture('langchain-core'), join(folder, 'node_modules/@langchain/core'), {recursive: true})
  symlinkSync(resolve('node_modules/zod'), join(folder, 'node_modules/zod'))
  return folder
}

export const part = (name: string, type: string, parameters = {}, more = {}) => ({
  name,
  type: `n8n-nodes-thinker.${type}`,
  typeVersion: 1,
  parameters,
  ...more,
})

export const use = (name: string, given = {}) => ({call: {name, given}})

/** Answers each request with `reply(messages, response)`, unless that gives nothing. */
export async function startModel(reply) {
  const model = {url: '', asked: [], headers: [], hungUp: 0}
  const server = createServer(async (request, response) => {
    response.on('close', () => (model.hungUp += response.writableEnded ? 0 : 1))
    const {messages} = await json(request)
    model.asked.push(messages)
    model.headers.push(request.headers)
    const answer = await reply(messages, response)
    if (answer) response.setHeader('content-type', 'application/json').end(JSON.stringify(answer))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  model.url = `http://127.0.0.1:${server.address().port}`
  return model
}

/** A model that takes these turns, and then says all that its tools have given. */
export const inTurn =
  (...turns) =>
  ([, ...results]) =>
    turns[results.length] ?? {say: results}

/** Publishes a webhook, and a Thinker on the items of the body's `list`, with a model and these nodes beneath it. */
export async function deployThinker(
  instance,
  version,
  {url},
  beneath = [],
  {thinker = {}, model = {}, more = {}} = {},
) {
  const root = part('Thinker', 'thinker', {text: '={{ $json.text }}', ...thinker}, {typeVersion: version, ...more})
  const main = [nodes.hook('lastNode', {responseData: 'allEntries'}), nodes.split('body.list'), root]
  const subNodes = [
    part('Model', 'model', model, await instance.credential('modelApi', {url, apiKey: KEY})),
    ...beneath,
  ]
  const workflow = await instance.create(main)
  const body = chain(main)
  for (const [index, node] of subNodes.entries()) {
    const type = KINDS[node.type.split('.').at(-1)] ?? 'ai_tool'
    body.nodes.push({position: [200 * index, 200], ...node})
    body.connections[node.name] = {[type]: [[{node: 'Thinker', type, index: 0}]]}
  }
  await instance.must('PUT', `/workflows/${workflow.id}`, body)
  await instance.must('POST', `/workflows/${workflow.id}/publish`)
  return {
    ...workflow,
    ask: (...texts) => call(workflow.url, {json: {list: (texts.length ? texts : ['Hello']).map((text) => ({text}))}}),
    ended: () => until(async () => (await workflow.executions('success,error,canceled,crashed')).at(-1)),
  }
}

/** The HTTP Request node as a tool, which calls the mock under its own name and gets its query back. */
export function httpTool(mock, name: string, method = 'GET', fields = {n: "={{ $fromAI('n') }}"}) {
  const parameters = Object.entries(fields).map(([name, value]) => ({name, value}))
  const given = {method, url: `${mock.url}/${name}`, sendQuery: true, queryParameters: {parameters}}
  return nodes.node(name, 'httpRequestTool', 4.2, given)
}
