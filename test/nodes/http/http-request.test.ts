import {createHash} from 'node:crypto'
import {gzipSync} from 'node:zlib'
import {describe, expect, onTestFinished, test, vi} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {callOut, fileItem, serve, withoutClaim} from '../../support/outside.js'
import {itemsOf} from '../../support/workflows.js'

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
      : {status: 401, headers: {'www-authenticate': 'Digest realm="home", nonce="once"'}},
  )
  const {json} = await request({url, ...using('httpDigestAuth')}, {credential: {user: 'ada', password: 'hush'}})
  expect(json).toEqual([{in: true}])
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
  vi.useFakeTimers({toFake: ['Date']})
  onTestFinished(() => vi.useRealTimers())
  let isLost = false
  const {url, requests} = await serve(({query}) => {
    isLost ||= query.n === '1'
    if (query.n === '1') vi.setSystemTime(Date.now() + 20_000)
    return {json: {}}
  })
  // The first item fails at once, which frees a place before the freeze.
  const items = itemsOf({}, ...Array.from({length: 299}, (_, n) => ({url: `${url}?n=${n + 1}`})))
  const host = {checkpoint: async () => isLost && withoutClaim.checkpoint()}
  await request({url: '={{ $json.url }}'}, {items, host, node: {onError: 'continueRegularOutput'}})
  expect(requests).toHaveLength(256)
})

test('batches go out after a checkpoint each, and the output keeps the order of the items', async () => {
  const {url} = await serve(({query}) => ({json: query}))
  let checkpoints = 0
  const {items} = await request(
    {url: `=${url}?n={{ $json.n }}`, options: {batching: {batch: {batchSize: 2, batchInterval: 1}}}},
    {items: itemsOf(...[0, 1, 2, 3, 4].map((n) => ({n}))), host: {checkpoint: async () => void checkpoints++}},
  )
  expect(items.map(({json, pairedItem}) => [json.n, pairedItem.item])).toEqual([0, 1, 2, 3, 4].map((n) => [`${n}`, n]))
  expect(checkpoints).toBe(3)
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

test('a request goes through its proxy, with the login in the address of the proxy', async () => {
  const [target, proxy] = [await serve(), await serve(() => ({json: {proxied: true}}))]
  const {json} = await request({url: `${target.url}/a`, options: {proxy: proxy.url.replace('//', '//ada:hush@')}})
  expect([json, target.requests]).toEqual([[{proxied: true}], []])
  expect(proxy.requests).toMatchObject([
    {url: `${target.url}/a`, headers: {'proxy-authorization': `Basic ${btoa('ada:hush')}`}},
  ])
})

test('a compressed answer is unpacked and read in its own character set', async () => {
  const headers = {'content-encoding': 'gzip', 'content-type': 'text/plain; charset=latin1'}
  const {url} = await serve(() => ({headers, body: gzipSync(Buffer.from('Zoë', 'latin1'))}))
  expect((await request({url})).json).toEqual([{data: 'Zoë'}])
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
