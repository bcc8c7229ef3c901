import {readFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, expect, test} from 'vitest'
import {nameLines, outputName} from '../../src/lib/cli/execution/page/labels.js'
import {LocalInstance} from '../helpers/in-process.js'
import {call, chain, nodes} from '../helpers/instance.js'
import {serve} from '../helpers/outside.js'
import {operatorOf} from './operator.js'

const {node, hook, code, set, split} = nodes
const instance = await LocalInstance.open()
afterAll(() => instance.remove())
const {ok, json} = operatorOf(instance)

const post = (url: string, more: object = {}) => node('Ship', 'httpRequest', 4.2, {method: 'POST', url, ...more})
const pairs = (fields: object) => ({parameters: Object.entries(fields).map(([name, value]) => ({name, value}))})
const down = () => serve(() => ({status: 503, headers: {'retry-after': '120'}, json: {incident: 'INC-77'}}))

async function failure(steps: object[], input: object = {}) {
  const workflow = await instance.deploy([hook(), ...steps])
  const answer = await workflow.call(input)
  const [{id, data}] = await workflow.reach('error')
  return {id, answer, workflow, error: data.resultData.error, evidence: (await json('inspect-execution', id)).evidence}
}

test('a failed request shows its item, parameters, request and answer, with the version and the custom data', async () => {
  const {url} = await serve(({path}) => ({status: path === '/1' ? 200 : 503, json: {incident: '<i>INC-77', path}}))
  const note = node('Note', 'executionData', 1, {dataToSave: {values: [{key: 'order', value: '4711'}]}})
  const ship = post(`=${url}/{{ $json.n }}`, {sendBody: true, bodyParameters: pairs({n: '={{ $json.n }}'})})
  const lines = [{n: 1}, {n: 2}, {n: 3}]
  const {id, evidence, error, answer, workflow} = await failure([note, split('body.lines'), ship], {lines})
  expect(evidence).toMatchObject({
    itemIndex: 1,
    itemCount: 3,
    input: {n: 2},
    parameters: {url: `${url}/2`, bodyParameters: pairs({n: 2})},
    request: {method: 'POST', url: `${url}/2`, body: {n: 2}},
    response: {status: 503, body: {incident: '<i>INC-77', path: '/2'}},
  })
  expect(Object.keys(error)).toEqual([
    'name',
    'message',
    'description',
    'stack',
    'timestamp',
    'httpCode',
    'node',
    'context',
  ])
  expect(JSON.stringify(answer.body)).not.toContain('INC-77')
  expect(await ok(['inspect-execution', id, '--html', 'run.html'])).toMatch(
    /version \w{8}\).*Request +POST \S+\/2\n.*Answer +503\n.*Input +item 1, of 3 items\n +n: 2\n.*Data +order: 4711/s,
  )
  const page = readFileSync(join(instance.home, 'run.html'), 'utf8')
  for (const text of ['&lt;i&gt;INC-77', 'order: 4711', '<a href="#node-3">Go to the node'])
    expect(page).toContain(text)
  expect(page).toMatch(/href="#node-3" class="node error" autofocus/)
  expect(instance.log).toMatch(new RegExp(`Execution failed.*${workflow.id}.*Test `))
})

test('no secret is kept, wherever it was sent and however the service quotes it', async () => {
  const secrets = {
    credential: 'vault/key+of-the-shop',
    header: 'typed by/the+author',
    cookie: 'crumb-of-a-session',
    given: 'new-session-value',
    query: 'plainwordkey',
    path: 'T0K3NinThePath0123456',
    body: 'correct horse battery',
    login: 'hunter-two',
    variable: 'held-in/a-variable',
  }
  await instance.must('POST', '/variables', {key: 'SHOP', value: secrets.variable})
  const quoted = Object.values(secrets).flatMap((each) => [each, encodeURIComponent(each), each.replaceAll('/', '\\/')])
  const {url} = await serve(() => ({
    status: 401,
    headers: {'set-cookie': `sid=${secrets.given}; Path=/`},
    body: `INC-77 ${quoted.join(' ')} cut: ${secrets.header.slice(0, 12)}`,
  }))
  const ship = post(`${url.replace('//', `//shop:${secrets.login}@`)}/v1/${secrets.path}?key=${secrets.query}&page=2`, {
    authentication: 'genericCredentialType',
    genericAuthType: 'httpQueryAuth',
    sendHeaders: true,
    headerParameters: pairs({'Shop-Word': secrets.header, Cookie: `a=${secrets.cookie}`}),
    sendBody: true,
    specifyBody: 'json',
    jsonBody: `={"user": {"password": "${secrets.body}", "pin": 9876}, "shop": "{{ $vars.SHOP }}", "order": 4711}`,
  })
  const credential = await instance.credential('httpQueryAuth', {name: 'k', value: secrets.credential})
  const {evidence} = await failure([{...ship, ...credential}])
  const kept = JSON.stringify(evidence)
  for (const secret of Object.values(secrets)) expect(kept).not.toContain(secret.slice(0, 7))
  expect(evidence.request.url).toMatch(/\/v1\/\[redacted]\?key=\[redacted]&page=2$/)
  expect(evidence.request.body).toEqual({
    user: {password: '[redacted]', pin: '[redacted]'},
    shop: '[redacted]',
    order: 4711,
  })
  expect(evidence.response.body).toMatch(/^INC-77( \[redacted])+ cut: \[redacted]$/)
})

test('an error does not repeat what was sent under the name of a secret, and keeps the rest', async () => {
  const message = 'No: typed/by+hand typed%2Fby%2Bhand in-the-query in-the-body, request 7f3a-91bc-22de-80aa'
  const {url} = await serve(() => ({status: 401, json: {message}}))
  const headers = {Authorization: 'Bearer typed/by+hand', 'Idempotency-Key': '7f3a-91bc-22de-80aa'}
  const sent = {url: `${url}/?api_key=in-the-query`, headers, body: {user: {password: 'in-the-body'}}}
  const ship = post(sent.url, {
    ...{sendHeaders: true, headerParameters: pairs(headers)},
    ...{sendBody: true, specifyBody: 'json', jsonBody: JSON.stringify(sent.body)},
  })
  const byCode = code(`await this.helpers.request(${JSON.stringify({...sent, method: 'POST', json: true})})
    .catch(() => { throw new Error('${message}') })`)
  const masked = 'No: [redacted] [redacted] [redacted] [redacted], request 7f3a-91bc-22de-80aa'
  expect((await failure([ship])).error.description).toContain(masked)
  const {error, workflow} = await failure([byCode])
  expect(error.message).toContain(masked)
  expect((await json('list:executions', '--workflow', workflow.id))[0].failure.message).toContain(masked)
  const goesOn = await instance.deploy([hook(), {...ship, onError: 'continueRegularOutput'}])
  expect(JSON.stringify((await goesOn.call()).body)).toContain(masked)
})

test('large items and answers are cut, and no secret is left at the cut', async () => {
  const secret = 'the-typed-secret-of-the-shop'
  const {url} = await serve(() => ({status: 500, body: `${secret} `.repeat(50_000)}))
  const ship = post(url, {sendHeaders: true, headerParameters: pairs({'X-Shop': secret})})
  const {evidence} = await failure([ship], {rows: Array.from({length: 20_000}, (_, n) => ({n}))})
  expect(JSON.stringify(evidence).length).toBeLessThan(16_000)
  expect(evidence.response.body).toMatch(/^(\[redacted] )+\S*…$/)
  expect(evidence.response.body).not.toContain('the-')
})

test("Code's request helper leaves its request, and gives the code nothing more", async () => {
  const {url} = await down()
  const {evidence} = await failure([code(`await this.helpers.httpRequest({url: '${url}/stock', qs: {sku: 7}})`)])
  expect(evidence).toMatchObject({
    request: {method: 'GET', url: `${url}/stock?sku=7`},
    response: {status: 503, headers: {'retry-after': '120'}, body: {incident: 'INC-77'}},
  })
})

test('a request with no answer is kept alone, and an expression that fails is named', async () => {
  const {url} = await serve(() => new Promise(() => {}))
  const {evidence} = await failure([post(url, {options: {timeout: 50}})])
  expect([evidence.request.url, evidence.response]).toEqual([`${url}/`, undefined])
  const broken = await failure([set('{n: 1}'), post("={{ $('Nowhere').item.json.url }}")])
  expect(broken.evidence).toMatchObject({
    input: {n: 1},
    parameters: {url: expect.stringMatching(/Nowhere.*\[failed: /)},
  })
})

test('a node that continues on failure leaves no evidence', async () => {
  const workflow = await instance.deploy([hook(), {...post((await down()).url), onError: 'continueRegularOutput'}])
  await workflow.call()
  expect(JSON.stringify(await workflow.reach('success'))).not.toMatch(/evidence|retry-after/)
})

test('list:workflow tells when the published version is not the draft', async () => {
  const {id} = await instance.deploy([hook()])
  const isBehind = async () => (await json('list:workflow')).find((each) => each.id === id).hasUnpublishedDraft
  expect(await isBehind()).toBe(false)
  await instance.must('PUT', `/workflows/${id}?publishIfActive=false`, chain([hook(), set('{}')]))
  expect(await isBehind()).toBe(true)
})

test('a loop of three rounds counts the items of them all', async () => {
  const steps = [hook(), split('body.lines'), node('Loop', 'splitInBatches', 3), set('$json', 'Each')]
  const looped = chain(steps)
  const to = (name: string) => [{node: name, type: 'main', index: 0}]
  Object.assign(looped.connections, {Loop: {main: [[], to('Each')]}, Each: {main: [to('Loop')]}})
  const {id} = await instance.must('POST', '/workflows', looped)
  await instance.must('POST', `/workflows/${id}/publish`)
  await call(`${instance.url}/webhook/${steps[0].parameters.path}`, {json: {lines: [{n: 1}, {n: 2}, {n: 3}]}})
  const shown = await ok(['inspect-execution', '--workflow', id, '--html', 'loop.html'])
  const page = readFileSync(join(instance.home, 'loop.html'), 'utf8')
  expect(shown.match(/Each .* 1 item/g)).toHaveLength(3)
  expect(page).toMatch(/>Each<\/text>\s*<text[^>]*>3 items in 3 runs</)
})

test("the graph keeps long names apart, and gives branches the editor's names", () => {
  const names = ['north', 'south'].flatMap((side) => [
    `Reserve stock in the ${side}`,
    `Reserve the stock in the ${side} warehouse before the order is shipped`,
  ])
  expect(new Set(names.map((name) => nameLines(name, names).join())).size).toBe(4)
  const outputs = (of: object) => [0, 1, 2].map((output) => outputName(of, output, 3))
  const onError = 'continueErrorOutput'
  expect(outputs({...node('If', 'if', 2), onError})).toEqual(['true', 'false', 'error'])
  const rules = {rules: {values: [{outputKey: 'paid'}, {}]}, options: {fallbackOutput: 'extra'}}
  expect(outputs(node('Switch', 'switch', 3, rules))).toEqual(['paid', 'output 1', 'fallback'])
  expect(outputName(post('x'), 0, 1)).toBeUndefined()
})
