import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {json} from 'node:stream/consumers'
import {afterAll, expect, onTestFinished, test} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import {createInstance} from '../../../src/lib/roles/instance.js'
import {openOffline} from '../../../src/lib/roles/offline.js'
import {createLogger} from '../../../src/lib/support/log.js'
import {decryptFields} from '../../../src/lib/support/n8n-cipher.js'
import {chain, nodes} from '../../helpers/instance.js'

const home = mkdtempSync(join(tmpdir(), 'baton-import-'))
const settings = readSettings({BATON_HOME: home, N8N_ENCRYPTION_KEY: 'key'})
const api = await openOffline(settings, {create: true})
afterAll(() => api.close().then(() => rmSync(home, {recursive: true})))

async function send(method: string, path: string, body?: unknown) {
  const headers = body ? {'content-type': 'application/json'} : {}
  const response = await api.send({method, path: `/api/v1${path}`, headers, body: JSON.stringify(body)})
  const answer = await json(response.body)
  expect(response.status, JSON.stringify(answer)).toBe(200)
  return answer
}

test('a workflow that is imported unchanged stays published, unless the import says otherwise', async () => {
  const isActiveAfter = async (workflow: object, publish?: string) =>
    (await send('POST', '/import/workflows', {workflows: [{file: 'w.json', workflow}], publish}))[0].active
  const {id} = await send('POST', '/workflows', chain([nodes.hook()]))
  await send('POST', `/workflows/${id}/publish`)
  const exported = await send('GET', `/workflows/${id}`)
  expect(await isActiveAfter(exported)).toBe(true)
  expect(await isActiveAfter(exported, 'none')).toBe(false)
  expect(await isActiveAfter(exported)).toBe(false)
  expect(await isActiveAfter(exported, 'all')).toBe(true)
  expect(await isActiveAfter({...exported, ...chain([nodes.hook()])})).toBe(false)
})

const client = {clientId: 'app', clientSecret: 'secret', accessTokenUrl: 'https://acme.example/token', scope: 'read'}
const tokens = (name: string) => ({oauthTokenData: {access_token: name, refresh_token: `refresh ${name}`}})

test.each([
  ['the same file', tokens('first'), {}, 'renewed'],
  ['the same file, dated later', tokens('first'), {updatedAt: '2999-01-01T00:00:00Z'}, 'renewed'],
  ['a new secret', {...tokens('first'), clientSecret: 'rotated'}, {}, 'renewed'],
  ['a file without tokens', {}, {}, 'renewed'],
  ['an export from before the renewal', tokens('between'), {updatedAt: '2020-01-01T00:00:00Z'}, 'renewed'],
  ['an export from after it', tokens('later'), {updatedAt: '2999-01-01T00:00:00Z'}, 'later'],
  ['tokens that were typed in', tokens('typed'), {}, 'typed'],
  ['another client', {clientId: 'other'}, {}, undefined],
  ['another scope', {scope: 'write'}, {}, undefined],
  ['the same file, by force', tokens('first'), {query: '?replaceTokens=true'}, 'first'],
])('after a renewal, importing %s', async (id, fields, {updatedAt, query = ''}, expected) => {
  const credential = {id: id.replace(/\W/g, ''), name: id, type: 'oAuth2Api'}
  await send('POST', '/import/credentials', [{...credential, data: {...client, ...tokens('first')}}])
  const importedAt = Date.now()
  await expect.poll(Date.now).toBeGreaterThan(importedAt)
  await send('PATCH', `/credentials/${credential.id}`, {data: {...client, ...tokens('renewed')}})
  const data = {...client, ...fields}
  const [{keptTokens}] = await send('POST', `/import/credentials${query}`, [{...credential, updatedAt, data}])
  const stored = (await send('GET', '/export/credentials')).find((each) => each.id === credential.id)
  expect(decryptFields(stored, 'key')).toEqual({...data, ...(expected && tokens(expected))})
  expect(keptTokens).toBe(expected === 'renewed')
})

test.each([
  ['nothing new', tokens('first'), 'renewed'],
  ['a new secret', {...tokens('first'), clientSecret: 'rotated'}, 'renewed'],
  ['other tokens', tokens('typed'), 'typed'],
  ['another client', {clientId: 'other'}, undefined],
])('an import during a renewal that brings %s stands', async (name, fields, expected) => {
  const log = createLogger({level: 'silent', format: 'text'})
  const worker = await createInstance({settings, role: 'worker', log})
  onTestFinished(() => worker.close())
  const credential = {id: name.replace(/\W/g, '_'), name, type: 'oAuth2Api'}
  await send('POST', '/import/credentials', [{...credential, data: {...client, ...tokens('first')}}])
  const {credentials} = worker.core
  const node = {name: 'Fetch', credentials: {oAuth2Api: credential}}
  await credentials.get(node, 'oAuth2Api')
  await credentials.update(node, 'oAuth2Api', async (before) => {
    await send('POST', '/import/credentials', [{...credential, data: {...client, ...fields}}])
    return {...before, ...tokens('renewed')}
  })
  expect(await credentials.get(node, 'oAuth2Api')).toEqual({...client, ...fields, ...(expected && tokens(expected))})
})
