import {randomUUID} from 'node:crypto'
import {afterAll, expect, test} from 'vitest'
import {chatTrigger} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {call, chain, nodes} from '../helpers/instance.js'
import {packagesFolder} from './installed.js'

const instance = await LocalInstance.served({BATON_PACKAGES: packagesFolder(['n8n-nodes-diary'])})
afterAll(() => instance.remove())

const own = (name: string, type: string) => ({name, type: `n8n-nodes-diary.${type}`, typeVersion: 1, parameters: {}})
const LOADING = {options: {loadPreviousSession: 'memory'}}

/** Publishes the nodes with one memory beneath those named in `roots`, and gives the first one's address. */
async function publish(main, roots: string[]) {
  const body = chain(main)
  body.nodes.push({...own('Diary', 'diary'), position: [0, 200]})
  body.connections.Diary = {ai_memory: [roots.map((node) => ({node, type: 'ai_memory', index: 0}))]}
  const {id} = await instance.must('POST', '/workflows', body)
  await instance.must('POST', `/workflows/${id}/publish`)
  return `${instance.url}/webhook/${main[0].webhookId}`
}

const load = (url: string, sessionId?: string) =>
  call(`${url}/chat`, {json: {action: 'loadPreviousSession', sessionId}})

test('the Chat Trigger loads the session that a request names from the memory beneath it', async () => {
  const url = await publish([chatTrigger(LOADING), nodes.set('{}')], ['Chat'])
  expect([(await load(url, 'a')).body, (await load(url, 'b')).body]).toEqual([
    {data: ['Session a']},
    {data: ['Session b']},
  ])
  expect((await load(url)).status).toBe(500)
})

test('a Chat Trigger that has no memory to load from fails, and does not pass for an empty session', async () => {
  expect((await load(await publish([chatTrigger(LOADING), nodes.set('{}')], []), 'a')).status).toBe(500)
})

test("a hosted trigger reaches the node beneath it, whose expressions see the call's body", async () => {
  const url = await publish([{...own('Reader', 'reader'), webhookId: randomUUID()}, nodes.set('{}')], ['Reader'])
  expect((await call(`${url}/read`, {json: {sessionId: 'c'}})).body).toEqual(['Session c'])
})
