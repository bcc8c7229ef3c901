import {createHash, createHmac} from 'node:crypto'
import {describe, expect, onTestFinished, test, vi} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {callOut, fileItem, serve, withoutClaim} from '../../helpers/outside.js'
import {effectLog, itemsOf} from '../../helpers/workflows.js'

const request = (parameters, surroundings?) => callOut('httpRequest@4.2', parameters, surroundings)
const using = (genericAuthType: string) => ({authentication: 'genericCredentialType', genericAuthType})
const paged = (pagination: object) => ({options: {pagination: {pagination}}})

describe.each([
  ['httpBasicAuth', {user: 'ada', password: 'hush'}, `Basic ${btoa('ada:hush')}`],
  ['httpBearerAuth', {token: 'hush'}, 'Bearer hush'],
  ['httpHeaderAuth', {name: 'X-Key', value: 'hush'}, '"x-key":"hush"'],
  ['httpQueryAuth', {name: 'key', value: 'hush'}, '?key=hush'],
  ['httpCustomAuth', {json: '{"body": {"key": "hush"}}'}, 'key\\":\\"hush'],
  ['oAuth1Api', {consumerKey: 'c', oauthTokenData: {oauth_token: 'hush'}}, 'oauth_token=\\"hush'],
  ['oAuth2Api', {oauthTokenData: {access_token: 'hush'}}, 'Bearer hush'],
])('a %s credential', (type, credential, trace) => {
  test('follows a redirect within its origin, and none to another', async () => {
    const other = await serve()
    const home = await serve(({path}) => ({status: 307, headers: {location: path === '/' ? '/moved' : other.url}}))

    const {json} = await request({url: home.url, method: 'POST', ...using(type)}, {credential})

    const carried = [...home.requests, ...other.requests].map((each) => JSON.stringify(each).includes(trace))
    expect(carried).toEqual([true, true, false])
    expect(json).toEqual([{ok: true}])
  })
})

test('a digest challenge is answered', async () => {
  const md5 = (text: string) => createHash('md5').update(text).digest('hex')
  const expected = md5(`${md5('ada:home:hush')}:once:${md5('GET:/')}`)
  const {url} = await serve(({headers}) =>
    headers.authorization?.includes(`response="${expected}"`)
      ? {json: {in: true}}
      : {
          status: 401,
          headers: {'www-authenticate': 'Basic realm="a", Digest realm="home", nonce="once", Bearer realm="b"'},
        },
  )
  const {json} = await request({url, ...using('httpDigestAuth')}, {credential: {user: 'ada', password: 'hush'}})
  expect(json).toEqual([{in: true}])
})

test.for([
  ['a query', {}, '/?b=1+2&a%5B%5D=Mg==&b=0#part', 'a%5B%5D=Mg%3D%3D&b=0&b=1%202'],
  [
    'a form as text',
    {method: 'POST', sendBody: true, contentType: 'form-urlencoded', specifyBody: 'string', body: 'a=é'},
    '/?a=1',
    'a=%C3%A9&a=1',
  ],
])('an OAuth1 signature covers %s as the service reads it', async ([, parameters, path, covered]) => {
  const {url, requests} = await serve()
  const credential = {
    consumerKey: 'c',
    consumerSecret: 's',
    oauthTokenData: {oauth_token: 't', oauth_token_secret: 'u'},
  }
  await request({url: url + path, ...parameters, ...using('oAuth1Api')}, {credential})
  const [{method, headers}] = requests
  const own = headers.authorization.replace('OAuth ', '').replaceAll('"', '').split(', ')
  const list = [covered, ...own.filter((pair) => !pair.startsWith('oauth_signature='))].join('&')
  const signature = createHmac('sha1', 's&u').update([method, `${url}/`, list].map(encodeURIComponent).join('&'))
  expect(own).toContain(`oauth_signature=${encodeURIComponent(signature.digest('base64'))}`)
})

describe('an OAuth2 refresh', () => {
  async function refresh(answer: object, surroundings: object = {}) {
    const {url, requests} = await serve(({path}) => (path === '/token' ? answer : {status: 401}))
    let stored = {accessTokenUrl: `${url}/token?key=hush`, oauthTokenData: {access_token: 'old', refresh_token: 'kept'}}
    let lock = Promise.resolve()
    const update = (_node, _type, change) => {
      const changed = lock.then(async () => (stored = await change(stored)))
      lock = changed.catch(() => {})
      return changed
    }
    const host = {credentials: {get: async () => stored, update}}
    const {error} = await request({url, ...using('oAuth2Api')}, {host, ...surroundings})
    return {url, error, tokens: stored.oauthTokenData, offers: requests.filter(({path}) => path === '/token').length}
  }

  test.for([null, ''])('keeps the refresh token when the answer has %j for it', async (refresh_token) => {
    const {tokens} = await refresh({json: {access_token: 'new', refresh_token}})
    expect(tokens).toEqual({access_token: 'new', refresh_token: 'kept'})
  })

  test.for([400, 200])('that is refused with %i is not repeated, and names what was refused', async (status) => {
    const node = {credentials: {oAuth2Api: {name: 'Shop'}}}
    const {url, error, offers} = await refresh(
      {status, json: {error: 'invalid_grant'}},
      {node, items: itemsOf({}, {}, {})},
    )
    expect(error.message).toMatch(
      new RegExp(`^The credential "Shop" got no new token from ${url}/token\\. .*invalid_grant`),
    )
    expect(offers).toBe(1)
  })

  test('that finds the service busy is tried again by Retry On Fail', async () => {
    const {offers} = await refresh({status: 503}, {node: {retryOnFail: true, maxTries: 2, waitBetweenTries: 1}})
    expect(offers).toBe(2)
  })
})

test("a credential's query parameter replaces the node's of that name, and leaves the others as written", async () => {
  const {url, requests} = await serve()
  await request({url: `${url}?key=mine&a=b:c`, ...using('httpQueryAuth')}, {credential: {name: 'key', value: 'k'}})
  expect(requests[0].url).toBe('/?a=b:c&key=k')
})

test('a credential is not sent to a host outside its allowed domains', async () => {
  const {url, requests} = await serve()
  const credential = {token: 'hush', allowedHttpRequestDomains: 'domains', allowedDomains: '*.example.test'}
  const {error} = await request({url, ...using('httpBearerAuth')}, {credential})
  expect([error?.message, requests]).toEqual(['The credential may not be sent to 127.0.0.1', []])
})

describe('pagination', () => {
  test('updates a parameter until a page is empty', async () => {
    const {url} = await serve(({query}) => ({json: Number(query.page) < 2 ? [query] : []}))
    const parameters = {parameters: [{name: 'page', value: '={{ $pageCount }}'}]}
    expect((await request({url, ...paged({parameters})})).json).toEqual([{page: '0'}, {page: '1'}])
  })

  test('sees a page as JSON even when it is read as text, and no page before the first', async () => {
    const {url, requests} = await serve(({query}) => ({json: query.at === 'start' ? {next: 'b'} : []}))
    const parameters = {parameters: [{name: 'at', value: "={{ $response.body ? $response.body.next : 'start' }}"}]}
    await request({url, options: {...paged({parameters}).options, response: {response: {responseFormat: 'text'}}}})
    expect(requests.map(({query}) => query.at)).toEqual(['start', 'b'])
  })

  test('follows the next URL up to its limit', async () => {
    const {url, requests} = await serve(({path}) => ({json: {next: `${url}${path}x`}}))
    const rules = {paginationMode: 'responseContainsNextURL', nextURL: '={{ $response.body.next }}'}
    await request({url, ...paged({...rules, limitPagesFetched: true, maxRequests: 3})})
    expect(requests.map(({path}) => path)).toEqual(['/', '/x', '/xx'])
  })

  test('keeps a credential from a next URL outside its allowed domains', async () => {
    const other = await serve(() => ({json: {}}))
    const {url} = await serve(() => ({json: {next: other.url.replace('127.0.0.1', 'localhost')}}))
    const rules = {paginationMode: 'responseContainsNextURL', nextURL: '={{ $response.body.next }}'}
    const credential = {token: 'hush', allowedHttpRequestDomains: 'domains', allowedDomains: '127.0.0.1'}
    const {error} = await request({url, ...paged(rules), ...using('httpBearerAuth')}, {credential})
    expect([error?.message, other.requests]).toEqual(['The credential may not be sent to localhost', []])
  })

  describe('with a next URL at another origin', () => {
    const follow = async (parameters: object, credential?: object) => {
      const other = await serve(() => ({json: {}}))
      const {url} = await serve(() => ({json: {next: other.url}}))
      const rules = {paginationMode: 'responseContainsNextURL', nextURL: '={{ $response.body.next }}'}
      const {error} = await request({url, ...paged(rules), ...parameters}, {credential})
      return [error?.message, other.requests.map(({headers}) => headers.authorization)]
    }

    test('fails rather than send a credential there', async () => {
      expect(await follow(using('httpBearerAuth'), {token: 'hush'})).toEqual([
        expect.stringContaining('The next page is at another origin'),
        [],
      ])
    })

    test('sends a credential that allows that domain', async () => {
      const credential = {token: 'hush', allowedHttpRequestDomains: 'domains', allowedDomains: '127.0.0.1'}
      expect(await follow(using('httpBearerAuth'), credential)).toEqual([undefined, ['Bearer hush']])
    })

    test("leaves out the node's own Authorization header", async () => {
      const headers = {sendHeaders: true, headerParameters: {parameters: [{name: 'Authorization', value: 'hush'}]}}
      expect(await follow(headers)).toEqual([undefined, [undefined]])
    })
  })

  test('gives up on a service that repeats itself', async () => {
    const {url} = await serve()
    expect((await request({url, ...paged({})})).error?.message).toMatch(/identical 5 times/)
  })
})

test('a null in a list becomes an empty item, which can be routed like any other', async () => {
  const {url} = await serve(() => ({json: [null, {n: 1}]}))
  expect((await request({url}, {node: {onError: 'continueErrorOutput'}})).json).toEqual([{}, {n: 1}])
})

test('a process that froze with items still to send confirms its claim before it sends one', async () => {
  vi.useFakeTimers({toFake: ['performance']})
  onTestFinished(() => vi.useRealTimers())
  let isLost = false
  const {url, requests} = await serve(({query}) => {
    isLost ||= query.n === '1'
    if (query.n === '1') vi.advanceTimersByTime(20_000)
    return {json: {}}
  })
  // The first item fails at once, which frees a place before the freeze.
  const items = itemsOf({}, ...Array.from({length: 299}, (_, n) => ({url: `${url}?n=${n + 1}`})))
  const host = {effects: effectLog({begin: async () => isLost && withoutClaim.effects.begin()})}
  await request({url: '={{ $json.url }}'}, {items, host, node: {onError: 'continueRegularOutput'}})
  expect(requests).toHaveLength(256)
})

test('each request of each batch is an effect, and the output keeps the order of the items', async () => {
  const {url} = await serve(({query}) => ({json: query}))
  const begun = []
  const {items} = await request(
    {url: `=${url}?n={{ $json.n }}`, options: {batching: {batch: {batchSize: 2, batchInterval: 1}}}},
    {
      items: itemsOf(...[0, 1, 2, 3, 4].map((n) => ({n}))),
      host: {effects: effectLog({begin: async ({name}, effect) => void begun.push({name, ...effect})})},
    },
  )
  expect(items.map(({json, pairedItem}) => [json.n, pairedItem.item])).toEqual([0, 1, 2, 3, 4].map((n) => [`${n}`, n]))
  expect(begun).toEqual([0, 1, 2, 3, 4].map((n) => ({name: `Node:0:${n}`, label: `GET ${url}/`, isRepeatable: true})))
})

test("a multipart body holds fields and files, and a file's name cannot start a header", async () => {
  const {url, requests} = await serve()
  const parameters = [
    {name: 'note', value: 'Zoë'},
    {name: 'upload', parameterType: 'formBinaryData', inputDataFieldName: 'data'},
  ]
  await request(
    {url, method: 'POST', sendBody: true, contentType: 'multipart-form-data', bodyParameters: {parameters}},
    {items: [fileItem('content', 'a"\r\nX: y.txt')]},
  )
  const [{bytes, headers, text}] = requests
  const form = await new Response(bytes, {headers}).formData()
  expect([form.get('note'), await form.get('upload').text()]).toEqual(['Zoë', 'content'])
  expect(text).not.toContain('\r\nX: y')
})

test('a refusal or silence fails the node with its code', async () => {
  const {url} = await serve(({path}) => (path === '/' ? {status: 404, json: {message: 'Gone'}} : new Promise(() => {})))
  expect((await request({url})).error).toMatchObject({httpCode: '404', description: 'Gone'})
  expect((await request({url: `${url}/slow`, options: {timeout: 20}})).error?.httpCode).toBe('ECONNABORTED')
})

test('nothing is sent without the claim, or to loopback under N8N_SSRF_PROTECTION_ENABLED', async () => {
  const {url, requests} = await serve()
  const {nodes: settings} = readSettings({N8N_SSRF_PROTECTION_ENABLED: 'true'})
  expect((await request({url}, {host: withoutClaim})).error?.message).toBe('The claim is lost')
  expect((await request({url}, {host: {settings}})).error?.message).toMatch(/internal address/)
  expect(requests).toEqual([])
})
