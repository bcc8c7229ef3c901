import {afterAll, expect, test} from 'vitest'
import {ai, chatTrigger} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, chain, outputOf} from '../../helpers/instance.js'
import {inTurn, KEY, part, startModel, thinkersFolder, use} from '../../packages/thinkers.js'
import {messageOf, openSocket, RESPONSE_NODES} from './sockets.js'

const instance = await LocalInstance.served({BATON_PACKAGES: thinkersFolder()})
afterAll(() => instance.remove())

/** Starts a chat with a Thinker whose model makes one call of this tool. */
async function converse(version: number, turn: object, tool: object) {
  const model = await startModel(inTurn(turn))
  const trigger = chatTrigger(RESPONSE_NODES)
  const body = chain([trigger, part('Thinker', 'thinker', {text: 'Hello'}, {typeVersion: version})])
  const attach = (node, type: string) => {
    body.nodes.push({position: [0, 200], ...node})
    body.connections[node.name] = {[type]: [[{node: 'Thinker', type, index: 0}]]}
  }
  const credential = await instance.credential('modelApi', {url: model.url, apiKey: KEY})
  attach(part('Model', 'model', {}, credential), 'ai_languageModel')
  attach(tool, 'ai_tool')
  const workflow = await instance.create([trigger])
  await instance.must('PUT', `/workflows/${workflow.id}`, body)
  await instance.must('POST', `/workflows/${workflow.id}/publish`)
  const started = await call(`${instance.url}/webhook/${trigger.webhookId}/chat`, {json: messageOf('hi')})
  const result = async () => outputOf((await workflow.reach('success'))[0], 'Thinker')[0].say[0]
  return {...(await openSocket(instance.url, started.body)), result}
}

const talk = (more = {}) => ai('talk', 'chatTool', 1.3, {message: "={{ $fromAI('words') }}", ...more})

test.each([1, 2])('a root of version %d asks the visitor through the Chat tool', async (version) => {
  const chat = await converse(version, use('talk', {words: 'Which size?'}), talk({operation: 'sendAndWait'}))
  expect(await chat.hears(1)).toBe('Which size?')
  chat.reply('large')
  expect(JSON.parse(await chat.result())).toEqual([messageOf('large')])
})

test('the Chat tool tells a model that its message was sent', async () => {
  const chat = await converse(2, use('talk', {words: 'One moment'}), talk())
  expect(JSON.parse(await chat.result())).toEqual([{sessionId: 's', action: 'sendMessage', sent: true}])
  expect(chat.heard()).toEqual(['One moment'])
})
