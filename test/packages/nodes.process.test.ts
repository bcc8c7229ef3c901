import {randomBytes} from 'node:crypto'
import {afterAll, beforeAll, describe, expect, test} from 'vitest'
import {connect, serveTools, use} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {call, chain, nodes, outputOf} from '../helpers/instance.js'
import {acme, packagesFolder} from './installed.js'
import {startVendor} from './vendor.js'

const folder = packagesFolder()
let instance: LocalInstance

beforeAll(async () => {
  instance = await LocalInstance.open({BATON_PACKAGES: folder, N8N_RUNNERS_TASK_TIMEOUT: '3'})
})
afterAll(() => instance.remove())

const deploy = (node: object) => instance.deploy([nodes.hook(), nodes.split('body.items'), node])

async function run(node: object, items: object[] = [{}]) {
  const workflow = await deploy(node)
  await workflow.call({items})
  const [execution] = await workflow.executions()
  return {items: outputOf(execution, 'Acme'), error: execution.data.resultData.error}
}

describe('a node with an execute method', () => {
  test('reads defaults, locators and lists for each item, and nothing that is hidden', async () => {
    const rows = {row: [{key: 'due|date'}, {key: '={{ $json.name }}|text'}]}
    const board = {__rl: true, mode: 'url', value: '=https://acme.example/boards/{{ $json.name }}/x'}
    const {items} = await run(
      acme('acme', {text: '={{ $json.name.toUpperCase() }}', query: 'left over', board, rows}),
      [{name: 'ada'}, {name: 'bob'}],
    )
    expect(items[1]).toEqual({
      text: 'BOB',
      limit: 50,
      board: 'bob',
      hidden: 'absent',
      at: '1970-01-01T00:00:00.000Z',
      rows: [
        {key: 'due|date', kind: 'date'},
        {key: 'bob|text', kind: 'text'},
      ],
    })
  })

  test('streams to its caller, who is not told what an error says', async () => {
    const workflow = await instance.deploy([nodes.hook('streaming'), acme('acme', {operation: 'stream'})])
    expect((await workflow.call()).body.trim().split('\n').map(JSON.parse)).toMatchObject([
      {type: 'item', content: '{"isStreaming":true}', metadata: {nodeName: 'Acme', itemIndex: 0}},
      {type: 'error', content: 'Error in workflow'},
    ])
  })

  test('runs the class of its version, and also as a tool', async () => {
    expect((await run(acme('acme', {}, {typeVersion: 1}))).items).toEqual([{old: true}])
    const workflow = await deploy(acme('acmeTool', {text: "={{ $fromAI('word') }}"}))
    await workflow.call({items: [{word: 'hi'}]})
    const [{data}] = await workflow.reach('success')
    expect(data.resultData.runData.Acme[0].data.main[0]).toMatchObject([{json: {text: 'hi'}}])
  })

  test("meets an expression's error when it reads that parameter", async () => {
    const text = "={{ $json.ok ? 'fine' : $('Nowhere').first() }}"
    const {items} = await run(acme('acme', {text}, {onError: 'continueRegularOutput'}), [{ok: false}, {ok: true}])
    expect(items).toMatchObject([{error: expect.stringMatching(/exist|Nowhere/)}, {text: 'fine'}])
  })

  test('evaluates expressions of its own, which see the execution and nothing of the host', async () => {
    const query = "{{ $json.n }} of {{ $('Hook').item.json.body.items.length }} {{ typeof process.pid }}"
    const {items} = await run(acme('acme', {operation: 'evaluate', query}), [{n: 1}, {n: 2}, {n: 3}])
    expect(items.map(({value}) => value)).toEqual([1, 2, 3].map((n) => `${n} of 3 undefined`))
  })

  test('keeps its static data between executions', async () => {
    const workflow = await deploy(acme('acme', {operation: 'count'}))
    await workflow.call({items: [{}]})
    expect((await workflow.call({items: [{}]})).body).toEqual({count: 2})
  })

  test('streams a file out and another in', async () => {
    const [sent, answered] = [randomBytes(300_000), randomBytes(300_000)]
    const vendor = await startVendor(() => answered)
    const key = await instance.credential('acmeApi', {url: vendor.url})
    const hook = nodes.hook('lastNode', {responseData: 'firstEntryBinary'})
    const {url} = await instance.deploy([hook, acme('acme', {operation: 'convert'}, key)])
    const {bytes, headers} = await call(url, {body: sent, headers: {'content-type': 'application/pdf'}})
    expect(vendor.requests[0].bytes.includes(sent)).toBe(true)
    expect([bytes.equals(answered), headers.get('content-type')]).toEqual([true, 'image/png'])
  })

  test.each([
    ['lacking', 'Node "Acme" (n8n-nodes-acme.acme) uses startJob, which baton does not provide'],
    ['core', 'baton does not provide InstanceSettings of n8n-core'],
  ])('is told by name what baton lacks: %s', async (operation, message) => {
    expect((await run(acme('acme', {operation}))).error).toMatchObject({message, node: {name: 'Acme'}})
  })
})

describe('a declarative node', () => {
  test('pages through the answers and shapes them', async () => {
    const vendor = await startVendor(({query}) =>
      query.after ? {things: [{n: 3}]} : {things: [{n: 1}, {n: 2}], next: 'b'},
    )
    const key = await instance.credential('acmeApi', {url: vendor.url, key: '=secret'})
    expect((await run(acme('acmeRest', {}, key))).items).toEqual([{double: 2}, {double: 6}])
    expect(vendor.lines()).toEqual(['GET /v1/things', 'GET /v1/things?after=b'])
    expect(vendor.requests[1].headers['x-key']).toBe('secret')
  })

  test('builds a request for each item, and turns a refusal into an item', async () => {
    const vendor = await startVendor(({path, bytes}) =>
      path.endsWith('gone') ? 404 : {path, ...JSON.parse(`${bytes}`)},
    )
    const more = {...(await instance.credential('acmeApi', {url: vendor.url})), onError: 'continueRegularOutput'}
    const parameters = {operation: 'update', id: '={{ $json.id }}', fields: {title: ' {{ 1 }} '}}
    const {items} = await run(acme('acmeRest', parameters, more), [{id: 'gone'}, {id: 'a/b'}, {id: '..'}])
    expect(items).toEqual([
      {error: expect.stringContaining('404')},
      {path: '/v1/things/a%2Fb', meta: {title: '{{ 1 }}'}, item: 1},
      {error: expect.stringContaining('".." is not allowed')},
    ])
  })
})

describe.each([
  ['its own node', () => acme('acme', {operation: 'request'})],
  [
    'HTTP Request',
    (url: string, nodeCredentialType: string) => ({
      ...nodes.node('Acme', 'httpRequest', 4.2, {
        url: `${url}/thing`,
        authentication: 'predefinedCredentialType',
        nodeCredentialType,
      }),
    }),
  ],
])("a package's credential type in %s", (_, nodeFor) => {
  test('signs in once, and again when the session has expired', async () => {
    let session = 'first'
    const vendor = await startVendor(({path, query}) =>
      path === '/sign-in' ? {session} : query.session === session ? {} : 401,
    )
    const key = await instance.credential('acmeSessionApi', {url: vendor.url})
    const workflow = await deploy({...nodeFor(vendor.url, 'acmeSessionApi'), ...key})
    await workflow.call({items: [{}, {}]})
    session = 'second'
    expect((await workflow.call({items: [{}]})).status).toBe(200)
    expect(vendor.lines()).toEqual([
      'POST /sign-in',
      ...Array(3).fill('GET /thing?session=first'),
      'POST /sign-in',
      'GET /thing?session=second',
    ])
  })

  test("evaluates a field once, and takes an item's text in it for text", async () => {
    const vendor = await startVendor()
    const key = await instance.credential('acmeApi', {url: vendor.url, key: '={{ $json.key }}'})
    await run({...nodeFor(vendor.url, 'acmeApi'), ...key}, [{key: '={{ 1 + 1 }}'}])
    expect(vendor.requests.map(({headers}) => headers['x-key'])).toEqual(['={{ 1 + 1 }}'])
  })

  test('keeps the session of one login from another', async () => {
    const vendor = await startVendor(({path}) => ({session: path.split('/')[1]}))
    const key = await instance.credential('acmeSessionApi', {url: `=${vendor.url}/{{ $json.tenant }}`})
    for (const tenant of ['north', 'south']) await run({...nodeFor(vendor.url, 'acmeSessionApi'), ...key}, [{tenant}])
    expect(vendor.requests.flatMap(({query}) => query.session ?? [])).toEqual(['north', 'south'])
  })

  test('offers a revoked refresh token once for all items, and names the endpoint', async () => {
    const vendor = await startVendor(() => 401)
    const oauthTokenData = {access_token: 'old', refresh_token: 'revoked'}
    const key = await instance.credential('acmeOAuth2Api', {url: vendor.url, clientId: 'c', oauthTokenData})
    const {error} = await run({...nodeFor(vendor.url, 'acmeOAuth2Api'), ...key}, [{}, {}, {}])
    expect(error.message).toContain(`got no new token from ${vendor.url}/token`)
    expect(vendor.lines().filter((line) => line === 'POST /token')).toHaveLength(1)
  })

  test('refreshes an OAuth2 token once for all who find it expired', async () => {
    const vendor = await startVendor(({path, headers}) =>
      path === '/token' ? {access_token: 'new'} : headers.authorization === 'Bearer new' ? {} : 401,
    )
    const oauthTokenData = {access_token: 'old', refresh_token: 'once'}
    const key = await instance.credential('acmeOAuth2Api', {url: vendor.url, clientId: 'c', oauthTokenData})
    const workflow = await deploy({...nodeFor(vendor.url, 'acmeOAuth2Api'), ...key})
    const answers = await Promise.all([1, 2, 3, 4].map(() => workflow.call({items: [{}]})))
    expect(answers.map(({status}) => status)).toEqual([200, 200, 200, 200])
    const refreshes = vendor.requests.filter(({path}) => path === '/token')
    expect(refreshes.map(({bytes}) => `${bytes}`)).toEqual(['refresh_token=once&grant_type=refresh_token&client_id=c'])
  })
})

describe('a node as a tool', () => {
  const says = acme('acmeTool', {text: "={{ $fromAI('word', 'What to say') }}"}, {name: 'Say it'})

  test('a hosted node is listed and called as an MCP tool', async () => {
    const server = await serveTools(instance, [says])
    const client = await connect(server.url)
    expect((await client.listTools()).tools).toMatchObject([
      {
        name: 'Say_it',
        description: 'Does things at Acme',
        inputSchema: {properties: {word: {type: 'string', description: 'What to say'}}, required: ['word']},
      },
    ])
    expect(JSON.parse(await use(client, 'Say_it', {word: '={{ 1 + 1 }}'}))).toMatchObject([
      {text: '={{ 1 + 1 }}', limit: 50},
    ])
    const [{mode, data}] = await server.reach('success')
    expect([mode, Object.keys(data.resultData.runData['Say it'][0].data)]).toEqual(['webhook', ['ai_tool']])
  })

  test('a tool that takes its host down gives an error result, and the session goes on', async () => {
    const server = await serveTools(instance, [says, acme('acmeTool', {operation: 'crash'})])
    const client = await connect(server.url)
    expect(await use(client, 'Acme')).toMatch(/^Error: .*host/)
    await server.reach('error')
    expect(await use(client, 'Say_it', {word: 'again'})).toContain('"text":"again"')
  })
})

describe('the package host', () => {
  test.each([
    ['crash', 'The package host ended with exit code 7'],
    ['throwLater', /The package host ended with exit code 1 \(Uncaught: .*JSON/],
    ['spin', /The package host did not answer for 3 seconds/],
  ])('is replaced after a %s, which costs one execution', async (operation, message) => {
    const probe = await deploy(acme('acme', {operation: 'pid'}))
    const before = (await probe.call({items: [{}]})).body
    expect((await run(acme('acme', {operation}))).error.message).toMatch(message)
    const after = (await probe.call({items: [{}]})).body
    expect(after).toEqual({pid: expect.any(Number), key: null})
    expect([before.pid, process.pid]).not.toContain(after.pid)
  })
})

test.each([
  ['n8n-nodes-base.slack', 'install its package with "baton packages:install n8n-nodes-base@2.41.1"'],
  ['@acme/n8n-nodes-other.thing', '"baton packages:install @acme/n8n-nodes-other"'],
  ['n8n-nodes-base.simulate', "it needs n8n's editor"],
  ['n8n-nodes-broken.broken', 'n8n-nodes-broken@0.1.0 cannot be loaded: a missing piece'],
  ['n8n-nodes-acme.acmeRestTool', 'n8n-nodes-acme@1.2.0 has no such node'],
  ['n8n-nodes-acme.acme', 'Parameter "Text" is required'],
])('a publish with %s says what is missing', async (type, why) => {
  const {id} = await instance.must('POST', '/workflows', chain([nodes.hook(), {...acme('acme'), type}]))
  expect((await instance.api('POST', `/workflows/${id}/publish`)).body.message).toContain(why)
})

test("a credential is checked against its package's fields", async () => {
  await expect(instance.credential('acmeApi', {kee: 'x'})).rejects.toThrow(/400.*kee/)
  await expect(instance.credential('slackApi', {})).rejects.toThrow(/packages:install n8n-nodes-base/)
})
