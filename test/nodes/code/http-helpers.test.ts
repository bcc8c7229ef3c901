import {expect, test} from 'vitest'
import {callOut, serve, withoutClaim} from '../../helpers/outside.js'

const evaluate = (expression: string, host?) =>
  callOut('code@2', {jsCode: `return [{json: {value: await ${expression}}}]`}, {host})

test('helpers.httpRequest sends JSON, a query and a login, and parses the answer', async () => {
  const {url, requests} = await serve()
  const options = {
    baseURL: url,
    url: '/a',
    method: 'POST',
    qs: {q: 'x&y'},
    body: {n: 1},
    auth: {username: 'a', password: 'b'},
  }
  expect((await evaluate(`this.helpers.httpRequest(${JSON.stringify(options)})`)).json).toEqual([{value: {ok: true}}])
  expect(requests).toMatchObject([{url: '/a?q=x%26y', text: '{"n":1}', headers: {authorization: 'Basic YTpi'}}])
})

test('bytes pass in both directions', async () => {
  const {url} = await serve(({bytes}) => ({body: bytes}))
  const call = `helpers.httpRequest({url: '${url}', method: 'PUT', body: Buffer.from([0, 255]), encoding: 'arraybuffer'})`
  expect((await evaluate(`${call}.then((bytes) => bytes.toString('hex'))`)).json).toEqual([{value: '00ff'}])
})

test('helpers.request sends a form, and gives text unless it is asked for JSON', async () => {
  const {url, requests} = await serve()
  const {json} = await evaluate(`helpers.request({uri: '${url}', method: 'POST', form: {a: 'b c'}})`)
  expect([json, requests[0].text]).toEqual([[{value: '{"ok":true}'}], 'a=b%20c'])
})

test('a refusal is thrown with its status, unless it is tolerated', async () => {
  const {url} = await serve(() => ({status: 404, json: {}}))
  const thrown = await evaluate(`helpers.httpRequest({url: '${url}'}).catch((error) => error.status)`)
  const kept = await evaluate(`helpers.request({uri: '${url}', simple: false, resolveWithFullResponse: true})`)
  expect([thrown.json, kept.json]).toMatchObject([[{value: 404}], [{value: {statusCode: 404, body: '{}'}}]])
})

test('nothing is sent without the claim', async () => {
  const {url, requests} = await serve()
  const {error} = await evaluate(`helpers.httpRequest({url: '${url}'})`, withoutClaim)
  expect([error?.message, requests]).toEqual([expect.stringContaining('The claim is lost'), []])
})
