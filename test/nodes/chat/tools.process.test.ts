import {afterAll, expect, test} from 'vitest'
import {ai, chatTrigger} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, chain, outputOf, startMock} from '../../helpers/instance.js'
import {httpTool, inTurn, KEY, part, startModel, thinkersFolder, use} from '../../packages/thinkers.js'
import {messageOf, openSocket, press, RESPONSE_NODES, TWO_BUTTONS} from './sockets.js'

const [instance, mock] = await Promise.all([LocalInstance.served({BATON_PACKAGES: thinkersFolder()}), startMock()])
afterAll(() => instance.remove().then(mock.close))

/** Starts a chat with a Thinker whose model makes one call. Each of `tools` is beneath the one before it. */
async function converse(version: number, turn: object, tools: object[]) {
  const model = await startModel(inTurn(turn))
  const trigger = chatTrigger(RESPONSE_NODES)
  const body = chain([trigger, part('Thinker', 'thinker', {text: 'Hello'}, {typeVersion: version})])
  const attach = (node, type: string, root: string) => {
    body.nodes.push({position: [0, 200], ...node})
    body.connections[node.name] = {[type]: [[{node: root, type, index: 0}]]}
  }
  const credential = await instance.credential('modelApi', {url: model.url, apiKey: KEY})
  attach(part('Model', 'model', {}, credential), 'ai_languageModel', 'Thinker')
  for (const [index, tool] of tools.entries()) attach(tool, 'ai_tool', tools[index - 1]?.name ?? 'Thinker')
  const workflow = await instance.create([trigger])
  await instance.must('PUT', `/workflows/${workflow.id}`, body)
  await instance.must('POST', `/workflows/${workflow.id}/publish`)
  const started = await call(`${instance.url}/webhook/${trigger.webhookId}/chat`, {json: messageOf('hi')})
  const result = async () => outputOf((await workflow.reach('success'))[0], 'Thinker')[0].say[0]
  return {...(await openSocket(instance.url, started.body)), result}
}

const talk = (more = {}) => ai('talk', 'chatTool', 1.3, {message: "={{ $fromAI('words') }}", ...more})

test.each([1, 2])('a root of version %d asks the visitor through the Chat tool', async (version) => {
  const chat = await converse(version, use('talk', {words: 'Which size?'}), [talk({operation: 'sendAndWait'})])
  expect(await chat.hears(1)).toBe('Which size?')
  chat.reply('large')
  expect(JSON.parse(await chat.result())).toEqual([messageOf('large')])
})

test('the Chat tool tells a model that its message was sent', async () => {
  const chat = await converse(2, use('talk', {words: 'One moment'}), [talk()])
  expect(JSON.parse(await chat.result())).toEqual([{sessionId: 's', action: 'sendMessage', sent: true}])
  expect(chat.heard()).toEqual(['One moment'])
})

test.each([
  ['Yes', 1],
  ['No', 0],
])('a visitor who presses %s lets a guarded tool run %d times', async (label, times) => {
  const turn = use(label, {toolParameters: {n: 4}, hitlParameters: {}})
  const chat = await converse(1, turn, [ai('Gate', 'chatHitlTool', 1.3, TWO_BUTTONS), httpTool(mock, label)])
  const frame = await chat.hears(1)
  expect([JSON.parse(frame).text, mock.hits(label)]).toEqual([`The agent wants to use ${label} with {"n":4}.`, []])
  await press(frame, label)
  await chat.result()
  expect(mock.hits(label)).toHaveLength(times)
})
