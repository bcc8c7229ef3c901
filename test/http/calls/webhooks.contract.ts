import {generateKeyPairSync, randomBytes} from 'node:crypto'
import {expect, test} from 'vitest'
import type {Stage} from '../../helpers/in-process.js'
import {call, chain, nodes} from '../../helpers/instance.js'
import {callOut} from '../../helpers/outside.js'

const {hook, set, respond, fail, node} = nodes

export const WEBHOOKS_ENV = {N8N_PAYLOAD_SIZE_MAX: '1'}

export function webhooksContract({instance, mock}: Stage) {
  /** A connection of its own each time, so that calls spread over the mains. */
  const callAnew = (url: string) => call(url, {json: {}, headers: {connection: 'close'}})

  test.for([
    ['true', 200, 1],
    ['false', 200, 0],
    ['$json.body.x.y.z === 1', 200, 0],
    ['JSON.parse("{")', 200, 0],
    ['$("Nope").item.json', 500, 0],
    ['1 +*', 500, 0],
  ])('Only Run If %s answers %i and starts %i executions', async ([condition, status, count]) => {
    const workflow = await instance.deploy([hook('lastNode', {options: {onlyRunIf: `={{ ${condition} }}`}})])
    expect([(await workflow.call()).status, (await workflow.executions()).length]).toEqual([status, count])
  })

  test('a call gives the workflow its path parameters, query and body', async () => {
    const start = {...hook('lastNode', {path: 'orders/:id'}), webhookId: 'shop'}
    await instance.deploy([start, set('{id: $json.params.id, query: $json.query, body: $json.body}')])
    const {body} = await call(`${instance.url}/webhook/shop/orders/a%20b?tag[]=x&amount[412]=3`, {
      body: new URLSearchParams({n: '1'}),
    })
    expect(body).toEqual({id: 'a b', query: {tag: ['x'], amount: {412: '3'}}, body: {n: '1'}})
  })

  test('publishing, changing and unpublishing hold everywhere once they return', async () => {
    const start = hook()
    const {id, url} = await instance.create([start])
    const answers = async () => {
      const calls = await Promise.all(Array.from({length: 8}, () => callAnew(url)))
      return [...new Set(calls.map(({status, body}) => body.round ?? status))]
    }
    for (let round = 1; round <= 4; round++) {
      await instance.must('PUT', `/workflows/${id}`, chain([start, set(`{round: ${round}}`)]))
      await instance.must('POST', `/workflows/${id}/publish`)
      expect(await answers()).toEqual([round])
      await Promise.all([answers(), instance.must('POST', `/workflows/${id}/unpublish`)])
      expect(await answers()).toEqual([404])
    }
  })

  test.each([
    ['too large', JSON.stringify('x'.repeat(1_100_000)), 413],
    ['malformed', '{"a":', 422],
    ['too deeply nested', `${'['.repeat(20_000)}${']'.repeat(20_000)}`, 422],
  ])('a body that is %s is refused without a stack, and starts nothing', async (_, body, status) => {
    const workflow = await instance.deploy([hook()])
    const answer = await call(workflow.url, {body, headers: {'content-type': 'application/json'}})
    expect(answer.status).toBe(status)
    expect(answer.bytes.toString()).not.toMatch(/stack|\.js:\d/)
    expect(await workflow.executions()).toEqual([])
  })

  test('small files, which stay in memory, count towards the limit for a body', async () => {
    const workflow = await instance.deploy([hook('onReceived')])
    const post = async (count: number) => {
      const body = new FormData()
      for (let n = 0; n < count; n++) body.append(`file${n}`, new Blob([randomBytes(60_000)]), 'part.bin')
      return (await call(workflow.url, {body})).status
    }
    expect([await post(17), await post(18), await post(40)]).toEqual([200, 413, 413])
  })

  test('a preflight is answered for a known path, and is a plain 404 for another', async () => {
    const {url} = await instance.deploy([hook('lastNode', {options: {allowedOrigins: 'https://shop.example'}})])
    const preflight = {method: 'OPTIONS', headers: {origin: 'https://shop.example'}}
    const known = await call(url, preflight)
    expect([known.status, known.headers.get('access-control-allow-origin')]).toEqual([204, 'https://shop.example'])
    expect(await call(`${url}-other`, preflight)).toMatchObject({
      status: 404,
      body: {message: expect.stringMatching(/not registered/)},
    })
  })

  test('a call without the right credential starts nothing', async () => {
    const credential = await instance.credential('httpHeaderAuth', {name: 'x-token', value: 'open sesame'})
    const workflow = await instance.deploy([{...hook('lastNode', {authentication: 'headerAuth'}), ...credential}])
    expect((await call(workflow.url, {headers: {'x-token': 'guess'}})).status).toBe(403)
    expect(await workflow.executions()).toEqual([])
    const {status, body} = await call(workflow.url, {headers: {'x-token': 'open sesame'}})
    expect([status, body.headers['x-token']]).toEqual([200, '[redacted]'])
  })

  test('a JWT key that is too short is named as the cause, in verifying and in signing', async () => {
    const pem = {format: 'pem', type: 'pkcs1'}
    const keys = generateKeyPairSync('rsa', {modulusLength: 1024, publicKeyEncoding: pem, privateKeyEncoding: pem})
    const credential = await instance.credential('jwtAuth', {keyType: 'pemKey', algorithm: 'RS256', ...keys})
    const verifying = await instance.deploy([{...hook('lastNode', {authentication: 'jwtAuth'}), ...credential}])
    const {status, bytes} = await call(verifying.url, {headers: {authorization: 'Bearer a.b.c'}})
    expect([status, `${bytes}`]).toEqual([403, expect.stringMatching(/JWT credential.*1024 bits.*2048/)])
    const {error} = await callOut(
      'respondToWebhook@1.5',
      {respondWith: 'jwt'},
      {credential: {keyType: 'pemKey', algorithm: 'RS256', ...keys}},
    )
    expect(error.message).toMatch(/JWT credential.*1024 bits.*2048/)
  })

  test('no file is lost to another of the same name, and no query parameter to their number', async () => {
    const workflow = await instance.deploy([hook(), set('{files: Object.keys($binary), last: $json.query.k1100}')])
    const body = new FormData()
    for (const name of ['a', 'a', 'a0', 'b', 'b[]']) body.append(name, new Blob(['one']), 'one.txt')
    const query = Array.from({length: 1101}, (_, n) => `k${n}=1`).join('&')
    const answer = await call(`${workflow.url}?${query}`, {body})
    expect(answer.body).toEqual({files: ['a0', 'a1', 'a00', 'b', 'b0'], last: '1'})
  })

  test("the Webhook's headers go with a Respond node's answer, each cookie in its own", async () => {
    const entries = ['a=1', 'b=2'].map((value) => ({name: 'Set-Cookie', value}))
    const workflow = await instance.deploy([hook('responseNode', {options: {responseHeaders: {entries}}}), respond()])
    expect((await workflow.call()).headers.getSetCookie()).toEqual(['a=1', 'b=2'])
  })

  test('a failure before the response is a 500 that keeps its details private', async () => {
    const workflow = await instance.deploy([hook('responseNode'), fail('private'), respond()])
    expect(await workflow.call()).toMatchObject({status: 500, body: {message: 'Error in workflow'}})
  })

  test('a large file and a large text come back intact', async () => {
    const bytes = randomBytes(3_000_000)
    const file = await instance.deploy([hook('responseNode'), respond({respondWith: 'binary'})])
    const echoed = await call(file.url, {body: bytes, headers: {'content-type': 'application/pdf'}})
    expect(echoed.bytes.equals(bytes)).toBe(true)
    const text = await instance.deploy([hook(), set(`{text: 'é'.repeat(900000)}`)])
    expect((await text.call()).body.text === 'é'.repeat(900_000)).toBe(true)
  })

  test('a stream has a content type even for a call without a body, and its chunks leave as they are made', async () => {
    const release = mock.hold('later')
    const say = respond({respondWith: 'text', responseBody: 'first', options: {enableStreaming: true}})
    const {url} = await instance.deploy([hook('streaming'), say, mock.node('later'), fail('late')])
    const response = await fetch(url, {method: 'POST'})
    expect(response.headers.get('content-type')).toContain('application/json')
    let text = ''
    for await (const piece of response.body.pipeThrough(new TextDecoderStream())) {
      text += piece
      if (text.includes('first')) release()
    }
    const chunks = text.trim().split('\n').map(JSON.parse)
    expect(chunks.map(({type}) => type)).toEqual(['begin', 'item', 'end', 'error'])
  })

  test("a caller's text cannot add a header to the response", async () => {
    const responseHeaders = {entries: [{name: 'x-name', value: '={{ $json.body.name }}'}]}
    const workflow = await instance.deploy([hook('responseNode'), respond({options: {responseHeaders}})])
    expect((await workflow.call({name: 'plain'})).headers.get('x-name')).toBe('plain')
    const {status, headers} = await workflow.call({name: 'a\r\nset-cookie: b'})
    expect([status, headers.get('set-cookie')]).toEqual([500, null])
  })

  test('a workflow that cannot run, or whose path is taken, is refused when it is published', async () => {
    const start = hook()
    await instance.deploy([start])
    await expect(instance.deploy([start])).rejects.toThrow(start.parameters.path)
    await expect(instance.deploy([hook(), node('Odd', 'set', 99)])).rejects.toThrow(/Odd.*99/)
  })
}
