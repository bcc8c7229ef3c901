import {Readable} from 'node:stream'
import {afterAll, expect, test} from 'vitest'
import {piecesWithoutSignatures} from '../../../src/lib/http/api/link-masking.js'
import {rows} from '../../../src/lib/store/sql.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, nodes, outputOf, until} from '../../helpers/instance.js'
import {freePort} from '../../helpers/services.js'

const instance = await LocalInstance.served()
afterAll(() => instance.remove())

const create = async (...args: string[]) => (await instance.command(['keys:create', ...args])).stdout.trim()
const as = (key: string, method: string, path: string, json?: object, url = instance.url) =>
  call(`${url}/api/v1${path}`, {method, json, headers: {'x-n8n-api-key': key}})
const reader = await create('dashboard', '--read-only')

test('a key is stored as a digest, named in the log of its changes, and revoked on every main at once', async () => {
  const port = await freePort()
  await instance.join('main', {N8N_PORT: `${port}`})
  const key = await create('ci')
  const tag = (name: string) => as(key, 'POST', '/tags', {name}, `http://127.0.0.1:${port}`)
  expect((await tag('first')).status).toBe(201)
  await until(() => /POST \/api\/v1\/tags was done.*ci/.test(instance.log))
  const stored = await instance.running.core.database.read(() => rows('SELECT * FROM baton_api_key'))
  expect(JSON.stringify(stored) + instance.log).not.toContain(key.slice(6))
  expect((await instance.command(['keys:list'])).stdout).toMatch(/ci +full.*\ndashboard +read-only/)
  await instance.command(['keys:revoke', 'ci'])
  expect((await tag('second')).status).toBe(401)
})

test('revoking a key ends the live events that it is following', async () => {
  const key = await create('watcher', '--read-only')
  const workflow = await instance.deploy([nodes.hook('onReceived'), nodes.pause()])
  await workflow.call()
  const [{id}] = await workflow.reach('waiting')
  const events = await fetch(`${instance.url}/api/v1/executions/${id}/events`, {headers: {'x-n8n-api-key': key}})
  await instance.must('DELETE', '/keys/watcher')
  expect(await events.text()).toContain('event: waiting')
})

test.each(['dashboard', 'owner', 'two\nlines'])('no other key can be called %j', async (name) => {
  expect(await instance.command(['keys:create', name])).toMatchObject({code: 1, stdout: ''})
})

test('a read-only key is refused every PUT, PATCH and DELETE, and the reading of secrets', async () => {
  const {paths} = await instance.must('GET', '/openapi.json')
  const changes = Object.entries(paths).flatMap(([path, methods]) =>
    ['put', 'patch', 'delete'].flatMap((method) =>
      methods[method] ? `${method.toUpperCase()} ${path.replace(/\{\w+}/g, '1')}` : [],
    ),
  )
  const others = [
    'POST /keys',
    'POST /workflows/1/run',
    'POST /executions/1/resume',
    'POST /executions/1/reply',
    'POST /credentials/1/sign-ins',
  ]
  expect(changes.length).toBeGreaterThan(10)
  for (const request of [...changes, ...others, 'GET /keys', 'GET /export/credentials', 'HEAD /export/credentials']) {
    const [method, path] = request.split(' ')
    expect([request, (await as(reader, method, path)).status]).toEqual([request, 403])
  }
  const refused = await instance.command(['variables:set', 'A=1'], {env: {BATON_API_KEY: reader}})
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining('"dashboard" is read-only')])
})

test('a read-only key gets no resume link, wherever a workflow has put it', async () => {
  const child = await instance.deploy([nodes.called(), nodes.fail('=Open {{ encodeURIComponent($json.url) }}')])
  const sub = {...nodes.sub(child.id), onError: 'continueRegularOutput'}
  const keep = nodes.code('$getWorkflowStaticData("global").secret = "kept"; return $input.all()')
  const workflow = await instance.deploy([nodes.hook('onReceived'), nodes.link(), keep, sub, nodes.pause()])
  await workflow.call()
  const [[waiting], [failed]] = [await workflow.reach('waiting'), await child.reach('error')]
  const signature = new URL(outputOf(waiting, 'Link')[0].url).searchParams.get('signature')

  for (const path of ['?includeData=true', '/surroundings'])
    expect((await as(reader, 'GET', `/executions/${waiting.id}${path}`)).status).toBe(403)
  for (const path of ['?includeData=true', `/${failed.id}?includeData=true`, `/${failed.id}/events`]) {
    expect(`${(await instance.api('GET', `/executions${path}`)).bytes}`).toContain(signature)
    const {status, bytes} = await as(reader, 'GET', `/executions${path}`)
    expect([status, `${bytes}`]).toEqual([200, expect.stringContaining('signature%3D[redacted]')])
    expect(`${bytes}`).not.toContain(signature)
  }
  const search = `/executions?search=${signature.slice(0, 12)}&status=error`
  expect((await instance.must('GET', search)).data).toHaveLength(1)
  expect((await as(reader, 'GET', search)).body.data).toEqual([])
  expect((await as(reader, 'GET', '/executions?search=Open')).body.data).toHaveLength(1)
  const listed = (await as(reader, 'GET', `/executions?workflowId=${workflow.id}&includeData=true`)).body.data
  expect(listed.map(({status, data}) => [status, data])).toEqual([['waiting', undefined]])
  expect((await instance.must('GET', `/workflows/${workflow.id}`)).staticData).toEqual({global: {secret: 'kept'}})
  for (const path of ['', `/${workflow.id}`])
    expect(`${(await as(reader, 'GET', `/workflows${path}`)).bytes}`).not.toContain('"secret":')
})

test('a read-only key cannot spell out a link in a table by asking about its parts', async () => {
  const {id} = await instance.must('POST', '/data-tables', {
    name: 'Approvals',
    columns: [{name: 'url', type: 'string'}],
  })
  const path = `/data-tables/${id}/rows`
  const filter = JSON.stringify({filters: [{columnName: 'url', condition: 'like', value: '%=3d%'}]})
  const queries = ['', 'search=3d', 'sortBy=url:asc', `filter=${encodeURIComponent(filter)}`]
  const statuses = () => Promise.all(queries.map(async (query) => (await as(reader, 'GET', `${path}?${query}`)).status))
  await instance.must('POST', path, {data: [{url: 'https://shop.example'}]})
  expect(await statuses()).toEqual([200, 200, 200, 200])
  await instance.must('POST', path, {data: [{url: `${instance.url}/webhook-waiting/1?signature=${'3d'.repeat(32)}`}]})
  expect(await statuses()).toEqual([200, 403, 403, 403])
  expect((await instance.must('GET', `${path}?search=3d`)).data).toHaveLength(1)
})

test('a signature is masked wherever a stream is cut, and other digests stay', async () => {
  const [hex, around] = ['3d'.repeat(32), `😀${'x'.repeat(84)}`]
  const text = `${around}?signature=${hex}&sha=${hex}${around}`
  for (let at = 2; at < text.length - 86; at++) {
    const pieces = await Readable.from(
      piecesWithoutSignatures(Readable.from([text.slice(0, at), text.slice(at)])),
    ).toArray()
    expect(`${Buffer.concat(pieces.map((piece) => Buffer.from(piece)))}`).toBe(text.replace(hex, '[redacted]'))
  }
})
