import {afterAll, describe, expect, test} from 'vitest'
import {listen, said, say} from '../../helpers/clients.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, nodes, outputOf} from '../../helpers/instance.js'
import {answers, publish, STREAMING} from './chats.js'

const instance = await LocalInstance.open()
afterAll(() => instance.remove())

const MESSAGE = {action: 'sendMessage', sessionId: 's', chatInput: 'hi'}

describe('the Chat Trigger', () => {
  test('starts nothing for a GET, a body that is no message, or a chat that is not public', async () => {
    const [embedded, hidden] = [
      await publish(instance, {}, [answers]),
      await publish(instance, {public: false}, [answers]),
    ]
    expect((await fetch(embedded.url)).status).toBe(404)
    expect((await call(embedded.url, {json: ['hi']})).status).toBe(400)
    expect((await call(hidden.url, {json: MESSAGE})).status).toBe(404)
    expect([await embedded.executions(), await hidden.executions()]).toEqual([[], []])
  })

  test('takes files', async () => {
    const chat = await publish(instance, {}, [answers])
    const body = new FormData()
    for (const [name, value] of Object.entries({...MESSAGE, metadata: '{"a":1}'})) body.set(name, value)
    body.set('files', new File(['text'], 'a.txt', {type: 'text/plain'}))
    expect((await call(chat.url, {body})).body).toEqual({output: 's said hi'})
    const [execution] = await chat.reach('success')
    expect(outputOf(execution, 'Chat')).toMatchObject([
      {metadata: '{"a":1}', files: [{fileName: 'a.txt', binaryKey: 'data0'}]},
    ])
    expect(execution.data.resultData.runData.Chat[0].data.main[0][0].binary.data0.data).toBe(btoa('text'))
  })

  test("streams the last node's reply if no node has streamed, and never its other fields", async () => {
    async function heard(...rest: object[]) {
      const response = await fetch((await publish(instance, STREAMING, rest)).url, {
        method: 'POST',
        headers: {'content-type': 'application/json'},
        body: JSON.stringify(MESSAGE),
      })
      const lines = (await response.text()).split('\n').filter(Boolean)
      return lines.flatMap((line) => JSON.parse(line).content ?? [])
    }
    expect(await heard(answers)).toEqual(['s said hi'])
    expect(await heard(say('One'), answers)).toEqual(['One'])
    expect(await heard(nodes.set('{key: "private"}'))).toEqual([])
  })

  test('ends a failed stream with an error chunk, whose cause only a watcher is told, even a late one', async () => {
    const chat = await publish(instance, STREAMING, [say('One'), nodes.fail()])
    const lines = (await call(chat.url, {json: MESSAGE})).body.trim().split('\n')
    expect(lines.map((line) => JSON.parse(line).type)).toEqual(['begin', 'item', 'end', 'error'])
    expect(JSON.parse(lines.at(-1)).content).toBe('Error in workflow')
    const [{id}] = await chat.reach('error')
    const all = await listen(instance.url, id)
    expect(await all.done).toEqual(['node Chat', ...said('One'), 'node Fail', 'chunk error boom', 'end error'])
    for (const [index, event] of all.seen.entries()) {
      expect(await (await listen(instance.url, id, event.id)).done).toEqual(all.told().slice(index + 1))
    }
  })
})
