import {randomUUID} from 'node:crypto'
import {afterAll, expect, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes} from '../../helpers/instance.js'
import {startProvider} from '../../helpers/provider.js'
import {freePort} from '../../helpers/services.js'

const [instance, provider] = await Promise.all([LocalInstance.open(), startProvider()])
afterAll(() => instance.remove().then(provider.close))

const set = (name: string, data: object) => instance.must('PUT', '/credentials', {name, type: 'oAuth2Api', data})

async function begin(data: object = {}, body: object = {}) {
  const credential = await set(randomUUID(), {...provider.fields, ...data})
  const signIn = await instance.must('POST', `/credentials/${credential.id}/sign-ins`, body)
  const outcome = () => instance.must('GET', `/sign-ins/${signIn.id}`)
  return {credential, link: signIn.url, callback: provider.allow(signIn.url), outcome}
}

async function tokenSentWith(name: string) {
  const parameters = {url: `${provider.url}/me`, authentication: 'genericCredentialType', genericAuthType: 'oAuth2Api'}
  const call = {...nodes.node('Call', 'httpRequest', 4.2, parameters), credentials: {oAuth2Api: {id: 'other', name}}}
  return (await (await instance.deploy([nodes.hook(), call])).call()).body.authorization
}

test('a sign-in that one main began ends at another, and nodes get its token as text', async () => {
  const port = await freePort()
  await instance.join('main', {N8N_PORT: `${port}`})
  const {credential, callback, outcome} = await begin()
  expect(credential.needsSignIn).toBe(true)
  expect(callback).toContain(`${instance.url}/rest/oauth2-credential/callback?`)
  expect((await fetch(Object.assign(new URL(callback), {port}))).status).toBe(200)
  expect(await outcome()).toMatchObject({status: 'connected', message: null})
  expect(provider.exchanges.at(-1)).toMatchObject({
    authorization: expect.stringMatching(/^Basic /),
    form: {code_verifier: expect.any(String)},
  })
  expect(await tokenSentWith(credential.name)).toBe('Bearer =for read')
})

test('a state works once, however many bring it, and a made-up one never', async () => {
  const {callback} = await begin()
  const before = provider.exchanges.length
  expect((await fetch(callback.replace(/state=.*/, 'state=guess'))).status).toBe(400)
  expect((await fetch(callback.replace(/&state=.*/, ''))).status).toBe(400)
  expect((await fetch(callback, {method: 'HEAD'})).status).toBe(405)
  const statuses = await Promise.all([1, 2, 3].map(async () => (await fetch(callback)).status))
  expect(statuses.sort()).toEqual([200, 400, 400])
  expect(provider.exchanges.length).toBe(before + 1)
})

test('a state expires after ten minutes', async () => {
  const {callback, outcome} = await begin()
  instance.clock.advance(10 * 60_000)
  expect((await fetch(callback)).status).toBe(400)
  expect((await outcome()).status).toBe('expired')
})

test("the link has the credential's expressions and parameters, which cannot replace the state", async () => {
  await instance.must('PUT', '/variables', [{key: 'SCOPE', value: 'read write'}])
  const data = {scope: '={{ $vars.SCOPE }}', authQueryParameters: 'prompt=consent&state=mine', authentication: 'body'}
  const {link, callback} = await begin(data, {pkce: false})
  expect(Object.fromEntries(new URL(link).searchParams)).toEqual({
    response_type: 'code',
    client_id: 'client-1',
    scope: 'read write',
    prompt: 'consent',
    redirect_uri: `${instance.url}/rest/oauth2-credential/callback`,
    state: expect.stringMatching(/^[\w-]{43}$/),
  })
  expect((await fetch(callback)).status).toBe(200)
  expect(provider.exchanges.at(-1)).toMatchObject({authorization: undefined, form: {client_secret: 'client-secret-1'}})
})

test("a refused exchange gives the service's reason, without the secret that it quotes", async () => {
  const {callback, outcome} = await begin({clientSecret: 'mistyped-secret'})
  const page = await (await fetch(callback)).text()
  const {status, message} = await outcome()
  expect([status, message]).toEqual(['failed', expect.stringContaining('invalid_client')])
  expect(page + message).not.toContain('mistyped-secret')
})

test('tokens outlive a new secret, and not a new client', async () => {
  const {credential, callback} = await begin()
  await fetch(callback)
  expect((await set(credential.name, {clientSecret: 'next'})).needsSignIn).toBe(false)
  expect(await tokenSentWith(credential.name)).toBe('Bearer =for read')
  expect((await set(credential.name, {clientId: 'client-2'})).needsSignIn).toBe(true)
})

test.each([
  [{grantType: 'clientCredentials'}, 'gets its own tokens'],
  [{clientId: ''}, 'has no clientId'],
  [{authUrl: 'shop.example'}, 'URL as its authUrl'],
  [{scope: '={{ 1 + }}'}, "'scope'"],
])('%o cannot sign in', async (data, cause) => {
  await expect(begin(data)).rejects.toThrow(new RegExp(`gave 400.*${cause}`))
})
