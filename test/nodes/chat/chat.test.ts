import {afterAll, describe, expect, test} from 'vitest'
import {ai, chatTrigger} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, nodes, outputOf} from '../../helpers/instance.js'
import {publish} from './chats.js'
import {approval, ask, begin, messageOf, openSocket, press, RESPONSE_NODES, tell} from './sockets.js'

const instance = await LocalInstance.open()
afterAll(() => instance.remove())

const TWO_ITEMS = [nodes.set('{list: [{n: 1}, {n: 2}]}'), nodes.split('list')]
const ofVersion = (typeVersion: number, node: object) => ({...node, typeVersion})
const within = (values: object) => ({options: {limitWaitTime: {values}}})

async function converse(rest: object[]) {
  const chat = await begin(instance, rest)
  const client = await openSocket(instance.url, chat.started)
  return {...chat, ...client, ended: async (status = 'success') => (await chat.reach(status))[0]}
}

describe('the Chat node', () => {
  test.each([
    [1, {waitUserReply: false}, [{n: 1}, {n: 2}]],
    [1.2, {}, [{n: 1}, {n: 2}]],
    [1.3, {}, [{...messageOf(''), chatInput: {n: 1}}]],
  ])("of version %d sends the first item's message, and goes on", async (version, more, output) => {
    const chat = await converse([...TWO_ITEMS, ofVersion(version, tell('Say', '={{ $json }}', more))])
    await chat.closed
    expect([chat.heard(), outputOf(await chat.ended(), 'Say')]).toEqual([['{"n":1}'], output])
  })

  test.each([
    [1, ai('Ask', 'chat', 1, {message: 'Ask?'}), messageOf('yes')],
    [1.1, ask('Ask'), {data: messageOf('yes')}],
    [1.3, ask('Ask'), messageOf('yes')],
    [1.1, approval('Ask'), {data: {...messageOf('yes'), approved: false}}],
    [1.3, approval('Ask'), {...messageOf('yes'), data: {approved: false}}],
  ])('of version %d puts out what is typed, which approves nothing (%#)', async (version, node, output) => {
    const chat = await converse([ofVersion(version, node)])
    await chat.hears(1)
    chat.reply('yes', {other: 'dropped'})
    expect(outputOf(await chat.ended(), 'Ask')).toEqual([output])
  })

  test("takes a reply's files, and keeps the lineage of the item that it asked for", async () => {
    const chat = await converse([...TWO_ITEMS, ask('Ask'), nodes.set("{n: $('Split').item.json.n}", 'After')])
    await chat.hears(1)
    chat.reply('here', {
      files: [
        {name: 'a.txt', type: 'text/plain', data: btoa('text')},
        {name: 'b', type: '', data: 'data:text/plain;base64,Yg=='},
      ],
    })
    const execution = await chat.ended()
    const [[{binary}]] = execution.data.resultData.runData.Ask[0].data.main
    expect(binary).toMatchObject({
      data_0: {fileName: 'a.txt', mimeType: 'text/plain', data: btoa('text')},
      data_1: {data: 'Yg=='},
    })
    expect(outputOf(execution, 'After')).toEqual([{n: 1}])
  })

  test('takes one button for each approval, and no text while that is blocked', async () => {
    const chat = await converse([approval('First', {blockUserInput: true}), approval('Second')])
    const first = await chat.hears(1)
    expect(JSON.parse(first)).toMatchObject({
      type: 'with-buttons',
      text: 'First?',
      blockUserInput: true,
      buttons: [
        {text: 'Yes', type: 'primary'},
        {text: 'No', type: 'secondary'},
      ],
    })
    chat.reply('never mind')
    await press(first, 'Yes')
    const second = await chat.hears(2)
    await press(first, 'Yes')
    await press(second, 'No')
    const execution = await chat.ended()
    expect(['First', 'Second'].flatMap((name) => outputOf(execution, name))).toEqual([
      {data: {approved: true, respondedAt: expect.any(String)}},
      {data: {approved: false, respondedAt: expect.any(String)}},
    ])
  })

  test('passes its input on when the time for a reply has run out', async () => {
    const chat = await begin(instance, [...TWO_ITEMS, ask('Ask', within({resumeAmount: 2, resumeUnit: 'days'}))])
    const [{waitTill}] = await chat.reach('waiting')
    expect((Date.parse(waitTill) - instance.clock.now()) / 86_400_000).toBeCloseTo(2)
    const execution = await instance.passTimeUntil(async () => (await chat.executions('success'))[0], 86_400_000)
    expect(outputOf(execution, 'Ask')).toEqual([{n: 1}, {n: 2}])
  })

  test("takes an operator's answers", async () => {
    const chat = await converse([ask('Ask'), approval('Sure')])
    const path = `/executions/${chat.started.executionId}`
    await chat.hears(1)
    expect((await instance.must('GET', `${path}/surroundings`)).resumeUrl).toBeNull()
    await instance.must('POST', `${path}/resume`, {input: {chatInput: 'large'}})
    await chat.hears(2)
    await instance.must('POST', `${path}/resume`, {input: {approved: true}})
    const execution = await chat.ended()
    expect(outputOf(execution, 'Ask')).toMatchObject([{chatInput: 'large'}])
    expect(outputOf(execution, 'Sure')).toMatchObject([{data: {approved: true}}])
  })

  test('does not wait for a socket in a run that an operator has started', async () => {
    const draft = await instance.create([chatTrigger(RESPONSE_NODES), tell('Say')])
    await instance.must('POST', `/workflows/${draft.id}/run`, {mode: 'manual', input: {sessionId: 's'}})
    expect(outputOf((await draft.reach('success'))[0], 'Say')).toEqual([messageOf('Say')])
  })

  test.each([
    [{mode: 'hostedChat'}, tell('Say'), 'must be "Using Response Nodes"'],
    [{...RESPONSE_NODES, mode: 'webhook'}, tell('Say'), 'embedded chat'],
    [RESPONSE_NODES, tell('Say', '={{ "x".repeat(2 ** 20 + 1) }}'), 'at most 1 MiB'],
    [RESPONSE_NODES, ask('Ask', within({limitType: 'atSpecifiedTime', maxDateAndTime: 'soon'})), 'not a date'],
  ])('fails with the cause when it is set up wrongly (%#)', async (trigger, node, cause) => {
    const chat = await publish(instance, trigger, [node])
    await call(chat.url, {json: messageOf('hi')})
    expect((await chat.reach('error'))[0].data.resultData.error.message).toContain(cause)
  })
})

test('Respond to Webhook speaks over the socket as often as it runs, and passes its items on', async () => {
  const respond = (name: string, respondWith: string, responseBody?: string) => ({
    ...nodes.respond({respondWith, responseBody}),
    name,
  })
  const chat = await converse([
    ...TWO_ITEMS,
    respond('Words', 'json', '{"text": "second", "output": "first"}'),
    respond('Nothing', 'noData'),
    respond('Text', 'text', 'plain'),
    respond('Item', 'firstIncomingItem'),
  ])
  await chat.closed
  expect(chat.heard()).toEqual(['first', 'plain', '{\n  "n": 1\n}'])
  expect(outputOf(await chat.ended(), 'Item')).toEqual([{n: 1}, {n: 2}])
})
