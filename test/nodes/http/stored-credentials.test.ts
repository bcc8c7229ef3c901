import {createHmac, randomBytes} from 'node:crypto'
import {afterAll, beforeAll, describe, expect, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes, outputOf} from '../../helpers/instance.js'
import {serve} from '../../helpers/outside.js'

let instance: LocalInstance
beforeAll(async () => {
  instance = await LocalInstance.open({N8N_LOG_LEVEL: 'debug'})
})
afterAll(() => instance.remove())

async function http(url: string, type: string, credential: object) {
  const parameters = {url, authentication: 'genericCredentialType', genericAuthType: type}
  return {...nodes.node('HTTP', 'httpRequest', 4.2, parameters), ...(await instance.credential(type, credential))}
}

test('an expired OAuth2 token is refreshed once for all who find it expired, and kept', async () => {
  const {url, requests} = await serve(({path, headers}) => {
    if (path === '/token') return {json: {access_token: 'fresh', refresh_token: 'second'}}
    return headers.authorization === 'Bearer fresh' ? {json: {ok: true}} : {status: 401}
  })
  const oauthTokenData = {access_token: 'stale', refresh_token: 'first'}
  const credential = {accessTokenUrl: `${url}/token`, clientId: 'id', clientSecret: 'secret', oauthTokenData}
  const workflow = await instance.deploy([nodes.hook(), await http(url, 'oAuth2Api', credential)])

  const answers = await Promise.all([workflow.call(), workflow.call(), workflow.call()])
  const before = requests.length
  await workflow.call()

  expect(answers.map(({body}) => body)).toEqual([{ok: true}, {ok: true}, {ok: true}])
  const refreshes = requests.filter(({path}) => path === '/token').map(({text}) => text)
  expect(refreshes).toEqual(['refresh_token=first&grant_type=refresh_token'])
  expect(requests.length - before).toBe(1)
})

describe('an expression in a credential', () => {
  const forEachItem = (node: object) => instance.deploy([nodes.hook(), nodes.split('body.items'), node])

  test('is evaluated for each item, and sees the other fields', async () => {
    const {url, requests} = await serve()
    const credential = {name: '=key', value: '={{ $self.name }} of {{ $json.shop.toUpperCase() }}'}
    const workflow = await forEachItem(await http(url, 'httpQueryAuth', credential))
    await workflow.call({items: [{shop: 'north'}, {shop: 'south'}]})
    expect(requests.map(({query}) => query.key).sort()).toEqual(['key of NORTH', 'key of SOUTH'])
  })

  test('that fails names its field and not its text, and nothing is sent', async () => {
    const {url, requests} = await serve()
    const workflow = await instance.deploy([nodes.hook(), await http(url, 'httpBearerAuth', {token: '=a{{}}sesame'})])
    await workflow.call()
    const [failed] = await workflow.reach('error')
    expect(failed.data.resultData.error.message).toMatch(/^The field 'token' of the credential ".+" has an expression/)
    expect([JSON.stringify(failed).includes('sesame'), requests]).toEqual([false, []])
  })

  test('guards a webhook with its value', async () => {
    await instance.must('POST', '/variables', {key: 'door', value: 'open'})
    const key = await instance.credential('httpHeaderAuth', {name: 'x-key', value: '={{ $vars.door }}'})
    const hook = {...nodes.hook('lastNode', {authentication: 'headerAuth'}), ...key}
    await instance.deploy([hook])
    const statusWith = async (value: string) =>
      (await fetch(`${instance.url}/webhook/${hook.parameters.path}`, {method: 'POST', headers: {'x-key': value}}))
        .status
    expect([await statusWith('open'), await statusWith('={{ $vars.door }}')]).toEqual([200, 403])
  })

  test("outlives a refresh, and no client gets another's token or has its own evaluated", async () => {
    const {url, requests} = await serve(({path, text}) =>
      path === '/token' ? {json: {access_token: `={{ 1 }}${new URLSearchParams(text).get('client_id')}`}} : {json: {}},
    )
    const credential = {
      grantType: 'clientCredentials',
      accessTokenUrl: `${url}/token`,
      clientId: '={{ $json.shop }}',
      tokenExpiredStatusCode: '={{ "401" }}',
    }
    const workflow = await forEachItem(await http(url, 'oAuth2Api', credential))
    for (const shop of ['north', 'south', 'south']) await workflow.call({items: [{shop}]})
    expect(requests.map(({path, headers}) => headers.authorization ?? path)).toEqual([
      '/token',
      'Bearer ={{ 1 }}north',
      '/token',
      'Bearer ={{ 1 }}south',
      'Bearer ={{ 1 }}south',
    ])
  })
})

const SECRET = 'sesame "x"/+ø'

test.for([
  ['httpBasicAuth', {user: 'ada', password: SECRET}],
  ['httpHeaderAuth', {name: 'authorization', value: 'Key sesame'}],
  ['httpBearerAuth', {token: '={{ "ses" + "ame" }}\n'}],
  ['httpQueryAuth', {name: 'key', value: SECRET}],
  ['httpCustomAuth', {json: JSON.stringify({qs: {key: SECRET}})}],
  ['oAuth2Api', {oauthTokenData: {access_token: 'sesame'}}],
])('a %s secret that a service quotes reaches no error, item, error workflow or log', async ([type, credential]) => {
  const {url} = await serve(({url, query, headers}) => ({
    status: 400,
    json: {message: `Refused ${url} ${query.key} ${headers.authorization?.split(' ')[1]}`},
  }))
  const handler = await instance.deploy([nodes.onError()])
  const failing = await http(url, type, credential)
  const tolerant = {...failing, name: 'Tolerant', onError: 'continueRegularOutput'}
  const workflow = await instance.deploy([nodes.hook(), tolerant, failing], {errorWorkflow: handler.id})

  await workflow.call()

  const [[failed], [handled]] = [await workflow.reach('error'), await handler.reach('success')]
  expect(failed.data.resultData.error.description).toMatch(/^Refused .*\[redacted]/)
  expect(outputOf(failed, 'Tolerant')[0].error.description).toContain('[redacted]')
  expect(JSON.stringify([failed, handled]) + instance.log).not.toMatch(
    new RegExp(`sesame|${btoa('ada:sesame').slice(0, 12)}`),
  )
})

test('a large file passes from one request to the next through the file store', async () => {
  const body = randomBytes(2 ** 21)
  const {url, requests} = await serve(({method}) =>
    method === 'GET' ? {body, headers: {'content-type': 'application/zip'}} : {json: {}},
  )
  const upload = {url, method: 'PUT', sendBody: true, contentType: 'binaryData', inputDataFieldName: 'data'}
  const steps = [nodes.node('Down', 'httpRequest', 4.2, {url}), nodes.node('Up', 'httpRequest', 4.2, upload)]
  const workflow = await instance.deploy([nodes.hook(), ...steps])

  await workflow.call()

  expect(requests[1].bytes.equals(body)).toBe(true)
  expect(JSON.stringify(await workflow.reach('success')).length).toBeLessThan(20_000)
})

test('Crypto signs a stored variable with its stored credential', async () => {
  await instance.must('POST', '/variables', {key: 'greeting', value: 'hello'})
  const sign = nodes.node('Sign', 'crypto', 2, {action: 'hmac', type: 'SHA256', value: '={{ $vars.greeting }}'})
  const key = await instance.credential('crypto', {hmacSecret: 'hush'})
  const code = nodes.code('return [{json: {mac: $json.data, greeting: $vars.greeting}}]')
  const workflow = await instance.deploy([nodes.hook(), {...sign, ...key}, code])

  const mac = createHmac('sha256', 'hush').update('hello').digest('hex')
  expect((await workflow.call()).body).toEqual({mac, greeting: 'hello'})
})
