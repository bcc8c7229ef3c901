import {afterAll, describe, expect, test} from 'vitest'
import {recordInstance} from '../../src/lib/config/home.js'
import {chatTrigger, say} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {nodes} from '../helpers/instance.js'
import {answers} from '../nodes/chat/chats.js'

const instance = await LocalInstance.open()
afterAll(() => instance.remove())
recordInstance(instance.running.core.settings)

describe('the chat command', () => {
  test('runs the draft for each line, and keeps control characters off the terminal', async () => {
    const {id} = await instance.create([chatTrigger({public: false}), answers])
    const stdin = '\uFEFFone\r\n\r\ntwo\x1b'
    expect(await instance.command(['chat', id, '--session', 'ada'], {stdin})).toEqual({
      code: 0,
      stdout: 'ada said one\nada said two\\u001b\n',
      stderr: '',
    })
  })

  test('prints a CRLF as a line end, and a lone CR as text', async () => {
    const {id} = await instance.create([chatTrigger(), say('Reply', 'one\r\ntwo\rthree')])
    expect((await instance.command(['chat', id], {stdin: 'hi'})).stdout).toBe('one\ntwo\\u000dthree\n')
  })

  test('prints no line for a turn that has no text', async () => {
    const {id} = await instance.create([
      chatTrigger(),
      say('Thinking', ''),
      say('Found'),
      say('Again', ''),
      say('Done'),
    ])
    expect((await instance.command(['chat', id], {stdin: 'hi'})).stdout).toBe('Found\nDone\n')
  })

  test('reports a failure after what was said, and a workflow that is no chat', async () => {
    const failing = await instance.create([chatTrigger(), {...say('Wait'), typeVersion: 1.1}, nodes.fail()])
    const other = await instance.create([nodes.hook()])
    const [failed, refused] = await Promise.all([
      instance.command(['chat', failing.id, '--json'], {stdin: 'hi'}),
      instance.command(['chat', other.id], {stdin: 'hi'}),
    ])
    expect(JSON.parse(failed.stdout)).toMatchObject([{reply: 'Wait', status: 'error', error: 'boom'}])
    expect([failed.code, refused.code, refused.stderr]).toEqual([1, 1, expect.stringContaining('no Chat Trigger')])
  })
})
