import {once} from 'node:events'
import {request} from 'node:http'
import {afterAll, expect, test} from 'vitest'
import {ai, codeTool, connect, echo, httpTool, serveTools, use} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, nodes, startMock} from '../../helpers/instance.js'

const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => Promise.all([instance.remove(), mock.close()]))

const PING = {jsonrpc: '2.0', id: 1, method: 'ping'}
const sessionOf = (client) => ({'mcp-session-id': client.transport.sessionId})
const manual = (schema: object) => ({
  specifyInputSchema: true,
  schemaType: 'manual',
  inputSchema: JSON.stringify(schema),
})

test('tools are listed with their arguments, under names of their own, and listing starts nothing', async () => {
  const url = `=${mock.url}/{{ $fromAI('what', \`A "thing"\`) }}{{ $fromAI('what') }}?n={{ $fromai('n', '', 'number', -1) }}`
  const example = {specifyInputSchema: true, jsonSchemaExample: '{"tags": ["a"]}', description: '=Knows {{ 1 + 1 }}'}
  const tools = [httpTool('Find it', url), codeTool('Find/it', 'return 1', example), {...echo, disabled: true}]
  const server = await serveTools(instance, tools)
  const client = await connect(server.url)
  const [first, second, ...others] = (await client.listTools()).tools
  expect([first.name, second.name, second.description, others]).toEqual(['Find_it', 'Find_it_2', 'Knows 2', []])
  expect(first.inputSchema).toEqual({
    type: 'object',
    properties: {what: {type: 'string', description: 'A "thing"'}, n: {type: 'number', default: -1}},
    required: ['what'],
    additionalProperties: false,
  })
  expect(second.inputSchema).toMatchObject({properties: {tags: {items: {type: 'string'}}}, required: ['tags']})
  expect(await server.executions()).toEqual([])
  expect(await use(client, 'Find_it', {what: 'a'})).toBe('[{"n":"-1"}]')
  expect(mock.hits('aa')).toHaveLength(1)
})

test("a session belongs to the trigger that opened it, and every request needs the trigger's secret", async () => {
  const key = await instance.credential('httpBearerAuth', {token: 'made-up'})
  const locked = await serveTools(instance, [echo], {authentication: 'bearerAuth'}, key)
  const open = await serveTools(instance, [echo])
  const bearer = {authorization: 'Bearer made-up'}
  const session = sessionOf(await connect(locked.url, {requestInit: {headers: bearer}}))
  const ping = async ({url}, headers) => (await call(url, {json: PING, headers})).status
  expect(await ping(locked, {...session, ...bearer})).toBe(200)
  expect(await ping(locked, session)).toBe(403)
  expect(await ping(open, session)).toBe(404)
})

test('a page of another site may call only a server whose secret it has', async () => {
  const key = await instance.credential('httpBearerAuth', {token: 'made-up'})
  const locked = await serveTools(instance, [echo], {authentication: 'bearerAuth'}, key)
  const [open, old] = [await serveTools(instance, [echo]), await serveTools(instance, [echo], {}, {typeVersion: 1})]
  // Unlike fetch, this can send a Host of its own.
  const statusOf = async (url, method, headers) => {
    const [response] = await once(request(url, {method, headers}).end(), 'response')
    response.destroy()
    return response.statusCode
  }
  const rebound = `rebound.example:${new URL(instance.url).port}`
  const origin = 'https://other.example'
  const pages = [
    {origin},
    {origin: 'null'},
    {origin: `http://${rebound}`, host: rebound},
    {'sec-fetch-site': 'cross-site'},
  ]
  const routes = ['GET', 'POST', 'DELETE', 'OPTIONS'].map((method) => [open.url, method])
  for (const [url, method] of [...routes, [`${old.url}/sse`, 'GET'], [`${old.url}/messages`, 'POST']]) {
    for (const headers of pages) expect(await statusOf(url, method, headers)).toBe(403)
  }
  expect(await statusOf(open.url, 'GET', {origin: instance.url})).toBe(200)
  expect(await statusOf(locked.url, 'GET', {origin, authorization: 'Bearer made-up'})).toBe(200)
})

test('a trigger has a limited number of event streams', async () => {
  const {url} = await serveTools(instance, [echo])
  const open = async () => (await once(request(url).end(), 'response'))[0]
  const streams = await Promise.all(Array.from({length: 1001}, open))
  for (const stream of streams) stream.destroy()
  expect(streams.map(({statusCode}) => statusCode).filter((status) => status !== 200)).toEqual([503])
  await expect.poll(async () => (await open()).destroy().statusCode).toBe(200)
})

test('each call in a batch gets its own arguments', async () => {
  const {url} = await serveTools(instance, [echo])
  const json = ['a', 'b'].map((id) => ({
    ...PING,
    id,
    method: 'tools/call',
    params: {name: 'echo', arguments: {input: id}},
  }))
  const {body} = await call(url, {json, headers: sessionOf(await connect(url))})
  expect(body.map(({id, result}) => `${id} ${result.content[0].text}`).sort()).toEqual(['a got a', 'b got b'])
})

test('a batch that cancels its own request is still answered', async () => {
  const {url} = await serveTools(instance, [echo])
  const cancel = {jsonrpc: '2.0', method: 'notifications/cancelled', params: {requestId: PING.id}}
  const {body} = await call(url, {json: [PING, cancel], headers: sessionOf(await connect(url))})
  expect(body).toEqual({jsonrpc: '2.0', id: PING.id, result: {}})
})

test("a call is stored before its tool runs, so a sub-workflow knows its parent's id", async () => {
  const child = await instance.deploy([nodes.called(), mock.node('child'), nodes.set('{response: "done"}')])
  const versions = [1.2, 2, 2.2].map((version) =>
    ai(`v${version * 10}`, 'toolWorkflow', version, {workflowId: child.id}),
  )
  const server = await serveTools(instance, versions)
  const client = await connect(server.url)
  const release = mock.hold('child')
  const answer = use(client, 'v22', {input: 'x'})
  await mock.reached('child')
  const [[parent], [{data}]] = [await server.reach('running'), await child.reach('running')]
  expect(data.parentExecution.executionId).toBe(parent.id)
  expect(data.resultData.runData.Called[0].data.main[0][0].json).toEqual({query: 'x'})
  release()
  const texts = [await answer, await use(client, 'v20'), await use(client, 'v12')]
  expect(texts.map((text) => JSON.parse(text))).toEqual([[{response: 'done'}], {response: 'done'}, {response: 'done'}])
})

test('an HTTP tool cuts its response down', async () => {
  const page = '<p class="a">One <i>no</i></p><p class="a">Two\n\n more</p><p>Other</p>'
  const rows = [{a: 1, b: {c: 2, d: 3}}]
  const source = await instance.deploy([
    nodes.hook(),
    nodes.code(`return {rows: ${JSON.stringify(rows)}, data: ${JSON.stringify(page)}}`),
  ])
  const tool = (name: string, more: object) =>
    nodes.node(name, 'httpRequestTool', 4.2, {method: 'POST', url: source.url, optimizeResponse: true, ...more})
  const server = await serveTools(instance, [
    tool('some', {dataField: 'rows', fieldsToInclude: 'selected', fields: '={{ $fromAI("fields") }}'}),
    tool('others', {dataField: 'rows', fieldsToInclude: 'except', fields: 'a, b.c'}),
    tool('page', {responseType: 'html', cssSelector: '.a', onlyContent: true, elementsToOmit: 'i'}),
    tool('lost', {dataField: 'columns'}),
  ])
  const client = await connect(server.url)
  expect(await use(client, 'some', {fields: 'b.c'})).toBe('[{"b":{"c":2}}]')
  expect(await use(client, 'others')).toBe('[{"b":{"d":3}}]')
  expect(JSON.parse(JSON.parse(await use(client, 'page'))[0].data)).toEqual(['One', 'Two more'])
  expect(await use(client, 'lost')).toBe('Error: The response has no field "columns"')
})

test('a tool that fails gives an error result and an execution in error, even if it is set to continue', async () => {
  const broken = {...codeTool('broken', 'throw new Error("no stock")'), onError: 'continueRegularOutput'}
  const server = await serveTools(instance, [broken, codeTool('shapeless', 'return {}'), echo])
  const client = await connect(server.url)
  expect(await use(client, 'broken')).toMatch(/^Error: no stock/)
  expect(await use(client, 'shapeless')).toMatch(/^Error: .*must return a string/)
  expect(await use(client, 'echo', {input: 'on'})).toBe('got on')
  expect((await server.executions()).map(({status}) => status)).toEqual(['error', 'error', 'success'])
})

test('a call may leave out its arguments', async () => {
  const client = await connect((await serveTools(instance, [echo])).url)
  expect(await use(client, 'echo')).toBe('got undefined')
})

test('a tool whose sub-workflow pauses answers at once', async () => {
  const child = await instance.deploy([nodes.called(), nodes.pause()])
  const server = await serveTools(instance, [ai('slow', 'toolWorkflow', 2.2, {workflowId: child.id})])
  expect(await use(await connect(server.url), 'slow')).toMatch(/^Error: Execution \d+ is waiting/)
})

test("bad arguments get an error result, other bad input the protocol's errors, and either starts nothing", async () => {
  const endless = codeTool('endless', 'return 1', manual({properties: {a: {type: 'string', pattern: '^(a+)+$'}}}))
  const server = await serveTools(instance, [echo, endless])
  const client = await connect(server.url)
  const refusal = (message: string) => ({code: -32602, message: expect.stringContaining(message)})
  await expect(use(client, 'nothing')).rejects.toMatchObject(refusal('no tool "nothing"'))
  expect(await use(client, 'echo', {imput: 'x'})).toMatch(/^Error: .*no argument "imput"/)
  expect(await use(client, 'echo', {input: 1})).toMatch(/^Error: .*input must be string/)
  await expect(use(client, 'echo', ['x'])).rejects.toMatchObject({code: -32602})
  expect(await use(client, 'endless', {a: `${'a'.repeat(50)}!`})).toMatch(/^Error: .*timed out/)

  const post = async (body: string, query = '', type = 'application/json') => {
    const answer = await call(server.url + query, {body, headers: {...sessionOf(client), 'content-type': type}})
    return [answer.status, answer.body.error.code]
  }
  for (const body of ['{"jsonrpc":', '', '{"id":1}']) expect(await post(body)).toEqual([400, -32700])
  expect(await post(JSON.stringify(PING), '?sessionId=unknown')).toEqual([404, -32001])
  expect(await post('{}', '', 'text/plain')).toEqual([415, -32000])
  expect(await server.executions()).toEqual([])
})

test('a server with an unfinished tool is not published', async () => {
  const tool = codeTool('odd', 'return 1', manual({type: 'array'}))
  await expect(serveTools(instance, [tool])).rejects.toThrow(/odd.*describes no JSON object/)
})

test('an SSE session ends with its stream', async () => {
  let endpoint: string
  const watching = (url, init) => {
    if (init?.method === 'POST') endpoint = `${url}`
    return fetch(url, init)
  }
  const client = await connect((await serveTools(instance, [echo])).url, {sse: true, fetch: watching})
  expect(await use(client, 'echo', {input: 'a\nb'})).toBe('got a\nb')
  await client.close()
  await expect.poll(async () => (await call(endpoint, {json: PING})).status).toBe(404)
})
