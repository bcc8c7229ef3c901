import {afterAll, describe, expect, test} from 'vitest'
import {call, Instance, nodes, outputOf, startMock, until} from '../support/instance.js'
import {describeWith, findProgram} from '../support/services.js'
import {onTerminal} from '../support/terminal.js'
import {chatTrigger, listen, said, say, startChat} from './clients.js'

const [instance, mock] = await Promise.all([Instance.start(), startMock()])
afterAll(() => Promise.all([instance.remove(), mock.close()]))

const STREAMING = {options: {responseMode: 'streaming'}}
const MESSAGE = {action: 'sendMessage', sessionId: 's', chatInput: 'hi'}
const answers = nodes.set('{output: $json.sessionId + " said " + $json.chatInput}')

async function publish(parameters: object, rest: object[]) {
  const trigger = chatTrigger(parameters)
  return {...(await instance.deploy([trigger, ...rest])), url: `${instance.url}/webhook/${trigger.webhookId}/chat`}
}

describe('the Chat Trigger', () => {
  test('starts nothing for a GET, a body that is no message, or a chat that is not public', async () => {
    const [embedded, hidden] = [await publish({}, [answers]), await publish({public: false}, [answers])]
    expect((await fetch(embedded.url)).status).toBe(404)
    expect((await call(embedded.url, {json: ['hi']})).status).toBe(400)
    expect((await call(hidden.url, {json: MESSAGE})).status).toBe(404)
    expect([await embedded.executions(), await hidden.executions()]).toEqual([[], []])
  })

  test('takes files', async () => {
    const chat = await publish({}, [answers])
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

  test('ends a failed stream with an error chunk, whose cause only a watcher is told, even a late one', async () => {
    const chat = await publish(STREAMING, [say('One'), nodes.fail()])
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

describe('live events', () => {
  test('follow any execution through a wait', async () => {
    const workflow = await instance.deploy([nodes.hook('onReceived'), nodes.pause(), nodes.set('{}')])
    await workflow.call()
    const [{id}] = await workflow.reach('waiting')
    const events = await listen(instance.url, id)
    await until(() => events.told().includes('waiting Pause'))
    await instance.must('POST', `/executions/${id}/resume`)
    expect(await events.done).toEqual(['node Hook', 'waiting Pause', 'node Pause', 'node Set', 'end success'])
  })

  test('tell the end of an execution that is not saved', async () => {
    const steps = [nodes.hook('onReceived'), mock.node('unsaved')]
    const workflow = await instance.deploy(steps, {saveDataSuccessExecution: 'none'})
    const release = mock.hold('unsaved')
    await workflow.call()
    const [{query}] = await mock.reached('unsaved')
    const events = await listen(instance.url, query.execution)
    await until(() => events.seen.length)
    release()
    expect(await events.done).toEqual(['node Hook', 'node unsaved', 'end success'])
  })

  test('are bounded, and say so when chunks were dropped', async () => {
    const long = ['A', 'B', 'C'].map((name) => say(name, `={{ "${name}".repeat(3e6) }}`))
    const workflow = await instance.create([chatTrigger(), ...long])
    const id = await startChat(instance, workflow.id)
    await workflow.reach('success')
    const told = await (await listen(instance.url, id)).done
    expect(told[0]).toBe('gap')
    expect(told.filter((line) => line.startsWith('chunk item')).map((line) => line.at(-1))).toEqual(['B', 'C'])
    expect(told.filter((line) => line.startsWith('node'))).toEqual(['node Chat', 'node A', 'node B', 'node C'])
  })

  test('tell of a chunk that is too large to keep as a gap', async () => {
    const workflow = await instance.create([chatTrigger(), say('Huge', '={{ "x".repeat(9e6) }}')])
    const events = await listen(instance.url, await startChat(instance, workflow.id))
    expect((await events.done).slice(-4)).toEqual(['gap', 'chunk end', 'node Huge', 'end success'])
  })

  test('are followed with no server running, too', async ({onTestFinished}) => {
    const alone = await Instance.start()
    onTestFinished(() => alone.remove())
    const workflow = await alone.deploy([nodes.hook('onReceived'), nodes.pause()])
    await workflow.call()
    const [{id}] = await workflow.reach('waiting')
    // An open stream must not hold up a drain.
    const open = await listen(alone.url, id)
    expect(await alone.halt('SIGTERM')).toEqual([0])
    expect(alone.log).not.toMatch(/warn|error/i)
    await open.done
    const followers = [1, 2].map(() => onTerminal(alone, ['inspect-execution', id, '--follow']))
    for (const follower of followers) await follower.shows('Pause: waiting')
    followers[0].type('\x03')
    expect(await followers[0].exited).toBe(0)
    await alone.command(['stop-execution', id])
    expect(await followers[1].exited).toBe(0)
    expect(followers[1].text).toContain('canceled')
  })

  test('refuse an unknown execution or event id', async () => {
    expect((await listen(instance.url, '987654')).status).toBe(404)
    expect((await listen(instance.url, '1', 'yesterday')).status).toBe(400)
  })
})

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

  test('shows a reply as it streams, until Ctrl-C', async () => {
    const {id} = await instance.create([chatTrigger(), say('Looking'), mock.node('never')])
    mock.hold('never')
    const terminal = onTerminal(instance, ['chat', id])
    await terminal.shows('> ')
    terminal.type('hi\r')
    await terminal.shows('Looking')
    terminal.type('\x03')
    expect(await terminal.exited).toBe(0)
  })
})

describeWith('chromium', 'a hosted chat in a browser', () => {
  test('shows plain and streamed replies as text', async ({onTestFinished}) => {
    const {chromium} = await import('playwright-core')
    const browser = await chromium.launch({executablePath: findProgram('chromium')})
    onTestFinished(() => browser.close())
    const page = await browser.newPage()
    const hosted = {mode: 'hostedChat', initialMessages: '<i>Hello'}
    for (const chat of [
      await publish(hosted, [nodes.set('{output: "Re: " + $json.chatInput}')]),
      await publish({...hosted, ...STREAMING}, [say('Reply', '=Re: {{ $json.chatInput }}')]),
    ]) {
      await page.goto(chat.url)
      await page.getByLabel('Message').fill('<b>hi')
      await page.keyboard.press('Enter')
      await expect.poll(() => page.locator('#log p').allTextContents()).toEqual(['<i>Hello', '<b>hi', 'Re: <b>hi'])
    }
  })
})
