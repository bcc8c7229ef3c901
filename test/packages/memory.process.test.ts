import {randomUUID} from 'node:crypto'
import {afterAll, expect, onTestFinished, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {remember} from '../../src/lib/nodes/chat/memory.js'
import {defineNode} from '../../src/lib/nodes/define-node.js'
import {packagesOnDemand} from '../../src/lib/packages/on-demand.js'
import {createLogger} from '../../src/lib/support/log.js'
import {chatTrigger} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {call, chain, nodes} from '../helpers/instance.js'
import {effectLog, execute, node, workflow} from '../helpers/workflows.js'
import {packagesFolder} from './installed.js'

const BATON_PACKAGES = packagesFolder(['n8n-nodes-diary'])
const instance = await LocalInstance.served({BATON_PACKAGES})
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

test('a built-in node adds messages to the memory beneath it, each as an effect', async () => {
  const packages = packagesOnDemand(readSettings({BATON_PACKAGES}), createLogger({level: 'silent', format: 'text'}))
  onTestFinished(() => packages.close())
  const talker = defineNode({
    type: 'test.talker',
    versions: [1],
    async run(context) {
      await remember(context, {from: 'ai', text: 'Which size?'}, packages)
      await remember(context, {from: 'user', text: 'Large'}, packages)
      const memory = await packages.memory(context.subNodes.find('Diary').node)
      const messages = await memory.load({...context.host, ...context}, {sessionId: 'd'})
      return {outputs: [[{json: {messages}}]]}
    },
  })
  const connections = {
    Start: {main: [[{node: 'Talk', type: 'main', index: 0}]]},
    Diary: {ai_memory: [[{node: 'Talk', type: 'ai_memory', index: 0}]]},
  }
  const begun: string[] = []
  const {json} = await execute(workflow([node('Talk', 'test.talker'), own('Diary', 'diary')], [], {connections}), {
    items: [{json: {sessionId: 'd'}}],
    types: [talker, await packages.node('n8n-nodes-diary.diary')],
    host: {effects: effectLog({begin: async (_place, {label}) => void begun.push(label)})},
  })
  expect(json('Talk')).toEqual([{messages: ['Session d', 'ai: Which size?', 'user: Large']}])
  expect(begun).toEqual(['Changing the memory Diary', 'Changing the memory Diary'])
})
