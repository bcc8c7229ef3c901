import {readdirSync, readFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, beforeAll, expect, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, chain, nodes, outputOf, until} from '../../helpers/instance.js'

const {hook, set, fail, node} = nodes
let instance: LocalInstance
beforeAll(async () => {
  instance = await LocalInstance.open({N8N_METRICS: 'true', N8N_LOG_FORMAT: 'json'})
})
afterAll(() => instance.remove())

test('every route of the OpenAPI document needs the key', async () => {
  const {body: document} = await call(`${instance.url}/api/v1/openapi.json`, {method: 'GET'})
  const routes = Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => [method.toUpperCase(), path.replace(/\{\w+}/g, '1')]),
  )
  expect(routes).toContainEqual(['POST', '/executions/1/resume'])
  for (const [method, path] of routes) {
    const {status} = await call(`${instance.url}/api/v1${path}`, {method, headers: {'x-n8n-api-key': 'guess'}})
    expect(status, `${method} ${path}`).toBe(401)
  }
})

test('the OpenAPI document gives the parameters, body and answers of an operation', async () => {
  const {paths} = (await call(`${instance.url}/api/v1/openapi.json`, {method: 'GET'})).body
  const json = (properties: object) => ({content: {'application/json': {schema: {properties}}}})
  const run = paths['/workflows/{id}/run'].post
  expect(run).toMatchObject({
    tags: ['workflows'],
    parameters: [{name: 'id', in: 'path', required: true}],
    requestBody: json({mode: {type: 'string'}}),
    responses: {default: json({message: {type: 'string'}})},
  })
  expect(run.requestBody).not.toHaveProperty('required')
  expect(paths['/executions'].get.parameters).toContainEqual(expect.objectContaining({name: 'status', in: 'query'}))
  expect(paths['/variables/{id}'].delete.responses[204]).toEqual({description: 'Done.'})
})

test('a wrong request is told which part is wrong', async () => {
  const dangling = {...chain([hook()]), connections: {Hook: {main: [[{node: 'Gone', type: 'main', index: 0}]]}}}
  expect(await instance.api('POST', '/workflows', dangling)).toMatchObject({
    status: 400,
    body: {message: expect.stringMatching(/Gone/)},
  })
  expect(await instance.api('GET', '/executions?status=done')).toMatchObject({
    status: 400,
    body: {message: expect.stringMatching(/status/)},
  })
  expect(await instance.api('GET', '/executions/987654')).toMatchObject({
    status: 404,
    body: {message: expect.stringMatching(/987654/)},
  })
})

test('pages of executions hold each one once, newest first', async () => {
  const workflow = await instance.deploy([hook(), set('{id: $execution.id}')])
  const started = []
  for (let count = 0; count < 5; count++) started.unshift((await workflow.call()).body.id)
  const pages = []
  for (let query = 'limit=2&cursor='; query; ) {
    const {data, nextCursor} = await instance.must('GET', `/executions?workflowId=${workflow.id}&${query}`)
    pages.push(data.map(({id}) => id))
    query = nextCursor && `cursor=${nextCursor}`
  }
  expect(pages).toEqual([started.slice(0, 2), started.slice(2, 4), started.slice(4)])
})

test("a workflow's history comes in pages, and a list of workflows can start at an offset", async () => {
  const {id} = await instance.create([hook()])
  for (const n of [1, 2]) await instance.must('PUT', `/workflows/${id}`, chain([hook(), set(`{n: ${n}}`)]))
  const history = (query) => instance.must('GET', `/workflows/${id}/history?${query}`)
  const first = await history('limit=2')
  const second = await history(`cursor=${first.nextCursor}`)
  expect([first.data.length, second.nextCursor]).toEqual([2, null])
  expect([...first.data, ...second.data]).toEqual((await history('')).data)
  const {data: all} = await instance.must('GET', '/workflows')
  expect((await instance.must('GET', '/workflows?offset=1')).data).toEqual(all.slice(1))
})

test.each([
  ['GET', '/executions?workflow_id=1', undefined],
  ['GET', '/tags?workflow_id=1', undefined],
  ['POST', '/executions/stop?workflow_id=1', {status: ['waiting']}],
  ['POST', '/executions/stop', {status: ['waiting'], workflow_id: '1'}],
])('%s %s refuses a filter that it does not know', async (method, path, body) => {
  expect(await instance.api(method, path, body)).toMatchObject({
    status: 400,
    body: {message: expect.stringContaining('workflow_id')},
  })
})

test("n8n's documented filters are accepted", async () => {
  await instance.must('GET', '/workflows?projectId=a')
  const {data} = await instance.must('GET', '/executions?projectId=a&includeData=true&redactExecutionData=true')
  expect(data[0]).not.toHaveProperty('data')
  for (const [key, value] of Object.entries({blank: '', filled: 'x'}))
    await instance.must('POST', '/variables', {key, value})
  expect((await instance.must('GET', '/variables?projectId=a&state=empty')).data).toMatchObject([{key: 'blank'}])
})

test('a change to a variable holds for the next execution', async () => {
  const {id} = await instance.must('POST', '/variables', {key: 'region', value: 'north'})
  const workflow = await instance.deploy([hook(), set('{region: $vars.region}')])
  expect((await workflow.call()).body).toEqual({region: 'north'})
  await instance.must('PUT', `/variables/${id}`, {key: 'region', value: 'south'})
  expect((await workflow.call()).body).toEqual({region: 'south'})
})

test("a credential's fields are neither returned nor readable on disk", async () => {
  const data = {user: 'shop', password: 'a-rather-secret-word'}
  const created = await instance.must('POST', '/credentials', {name: 'Shop', type: 'httpBasicAuth', data})
  const read = [
    created,
    await instance.must('GET', '/credentials'),
    await instance.must('GET', `/credentials/${created.id}`),
  ]
  const stored = readdirSync(instance.home).filter((name) => name.startsWith('baton.sqlite'))
  const disk = stored.map((name) => readFileSync(join(instance.home, name), 'latin1')).join('')
  expect(disk).toContain('httpBasicAuth')
  expect(disk + JSON.stringify(read)).not.toContain(data.password)
})

test('a run with a key that was used before finds the first execution', async () => {
  const workflow = await instance.create([node('Start', 'manualTrigger', 1), set('{n: $json.n + 1}')])
  const run = () => instance.must('POST', `/workflows/${workflow.id}/run`, {key: 'once', input: {n: 1}})
  const [first, second] = await Promise.all([run(), run()])
  expect(second.executionId).toBe(first.executionId)
  expect((await workflow.reach('success')).map((each) => outputOf(each, 'Set'))).toEqual([[{n: 2}]])
})

test('a failure is one JSON log line with its execution id, and is counted in the metrics', async () => {
  const workflow = await instance.deploy([hook(), fail('two\nlines')])
  await workflow.call()
  const [{id}] = await workflow.executions()
  const line = await until(() => instance.log.split('\n').find((each) => each.includes('lines')))
  expect(JSON.parse(line)).toMatchObject({level: 'warn', executionId: id, message: 'Execution failed: two\nlines'})
  await expect
    .poll(async () => (await call(`${instance.url}/metrics`, {method: 'GET'})).body)
    .toContain('n8n_workflow_execution_duration_seconds_count{status="failed",mode="webhook"} 1')
})
