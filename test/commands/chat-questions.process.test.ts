import {afterAll, describe, expect, test} from 'vitest'
import {chatTrigger, say, startChat} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {outputOf} from '../helpers/instance.js'
import {onTerminal} from '../helpers/terminal.js'
import {approval, ask, RESPONSE_NODES, tell} from '../nodes/chat/sockets.js'

const instance = await LocalInstance.served()
afterAll(() => instance.remove())

const draft = (...rest: object[]) => instance.create([chatTrigger({...RESPONSE_NODES, public: false}), ...rest])

describe('the chat command, with response nodes', () => {
  test('takes the next lines as answers, and leaves a question standing when they run out', async () => {
    const {id} = await draft(
      ask('Size'),
      say('Echo', '=Got {{ $json.chatInput }}'),
      approval('Sure', {blockUserInput: true, message: 'Sure?\x1b'}),
      tell('Verdict', '=Approved: {{ $json.data.approved }}'),
    )
    const {code, stdout, stderr} = await instance.command(['chat', id], {stdin: 'hi\nlarge\nperhaps\nyes\nagain\n'})
    expect([code, stdout]).toEqual([0, 'Size?\nGot large\nSure?\\u001b\n[1: Yes] [2: No]\nApproved: true\nSize?\n'])
    expect(stderr).toMatch(/^Type a button's number or label.\nExecution \d+ is left waiting for an answer.\n$/)
  })

  test('on a terminal, goes on when a question runs out of time, and takes the answer to the next', async () => {
    const limit = {options: {limitWaitTime: {values: {resumeAmount: 0.005, resumeUnit: 'minutes'}}}}
    const {id} = await draft(ask('Quick', limit), ask('Slow'), tell('Echo', '=Got {{ $json.chatInput }}'))
    const terminal = onTerminal(instance, ['chat', id])
    await terminal.shows('> ')
    terminal.type('hi\r')
    await terminal.shows(/Slow\?\n.*> /)
    terminal.type('at last\r')
    await terminal.shows(/Got at last\n.*> /)
    terminal.type('\x04')
    expect(await terminal.exited).toBe(0)
  })
})

test("the API takes a reply only for the question's own pause, and only of its kind", async () => {
  const workflow = await draft(ask('First'), ask('Second'))
  const id = await startChat(instance, workflow.id)
  await workflow.reach('waiting')
  const events = await fetch(`${instance.url}/api/v1/executions/${id}/events`, {
    headers: {'x-n8n-api-key': instance.apiKey},
  })
  let text = ''
  for await (const part of events.body.pipeThrough(new TextDecoderStream())) {
    text += part
    if (/"pause":\d+}/.test(text)) break
  }
  const pause = Number(/"pause":(\d+)/.exec(text)[1])
  const reply = async (body: object) => (await instance.api('POST', `/executions/${id}/reply`, {pause, ...body})).status
  expect([await reply({approved: true}), await reply({})]).toEqual([400, 400])
  expect(await reply({sessionId: 's', chatInput: 'one'})).toBe(200)
  const [execution] = await workflow.reach('waiting')
  expect(await reply({sessionId: 's', chatInput: 'one'})).toBe(409)
  expect(outputOf(execution, 'First')).toMatchObject([{chatInput: 'one'}])
})
