import {createHmac, randomBytes} from 'node:crypto'
import {afterAll, beforeAll, expect, test} from 'vitest'
import {Instance, nodes, outputOf} from '../../support/instance.js'
import {serve} from '../../support/outside.js'

let instance: Instance
beforeAll(async () => {
  instance = await Instance.start(['start'], {N8N_LOG_LEVEL: 'debug'})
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
  expect(refreshes).toEqual(['grant_type=refresh_token&refresh_token=first'])
  expect(requests.length - before).toBe(1)
})

const SECRET = 'sesame "x"/+ø'

test.for([
  ['httpBasicAuth', {user: 'ada', password: SECRET}],
  ['httpHeaderAuth', {name: 'authorization', value: 'Key sesame'}],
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
