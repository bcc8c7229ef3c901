import {expect, onTestFinished, test} from 'vitest'
import {chatTrigger} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, chain} from '../../helpers/instance.js'
import {packagesFolder} from '../../packages/installed.js'
import {ask, messageOf, openSocket, tell} from './sockets.js'

test('the Chat node adds each message and reply to its memory once, in order', async () => {
  const instance = await LocalInstance.served({BATON_PACKAGES: packagesFolder(['n8n-nodes-diary'])})
  onTestFinished(() => instance.remove())
  const trigger = chatTrigger({
    mode: 'hostedChat',
    options: {responseMode: 'responseNodes', loadPreviousSession: 'memory'},
  })
  const remembering = {options: {memoryConnection: true}}
  const body = chain([trigger, ask('Size', remembering), tell('Thanks', 'Thanks', remembering)])
  body.nodes.push({name: 'Diary', type: 'n8n-nodes-diary.diary', typeVersion: 1, parameters: {}, position: [0, 200]})
  body.connections.Diary = {
    ai_memory: [['Chat', 'Size', 'Thanks'].map((node) => ({node, type: 'ai_memory', index: 0}))],
  }
  const {id} = await instance.must('POST', '/workflows', body)
  await instance.must('POST', `/workflows/${id}/publish`)
  const url = `${instance.url}/webhook/${trigger.webhookId}/chat`
  const client = await openSocket(instance.url, (await call(url, {json: messageOf('hi')})).body)
  await client.hears(1)
  client.reply('large')
  expect(await client.closed).toEqual([1000, 'success'])
  const loaded = await call(url, {json: {action: 'loadPreviousSession', sessionId: 's'}})
  expect(loaded.body.data).toEqual(['Session s', 'ai: Size?', 'user: large', 'ai: Thanks'])
})
