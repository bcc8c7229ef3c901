import {once} from 'node:events'
import {request} from 'node:http'
import {json} from 'node:stream/consumers'
import {afterAll, describe, expect, onTestFinished, test} from 'vitest'
import {ChatSockets} from '../../../src/lib/http/chat/sockets.js'
import {HttpServer} from '../../../src/lib/http/server.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, nodes, outputOf, startMock, until} from '../../helpers/instance.js'
import {freePort} from '../../helpers/services.js'
import {ask, begin, messageOf, openSocket, tell} from './sockets.js'

const [instance, mock] = await Promise.all([LocalInstance.open({N8N_PAYLOAD_SIZE_MAX: '1'}), startMock()])
afterAll(() => instance.remove().then(mock.close))

const echo = tell('Echo', '=Got {{ $json.chatInput }}')
const open = (started, options?) => openSocket(instance.url, started, options)

describe("a chat's socket", () => {
  test("opens only with its own execution's token, which resumes no Wait", async () => {
    const [{started, reach}, other] = await Promise.all([begin(instance, [nodes.pause()]), begin(instance, [echo])])
    for (const resumeToken of ['', other.started.resumeToken]) {
      const stranger = await open({...started, resumeToken})
      expect([await stranger.closed, stranger.frames]).toEqual([
        [1008, expect.stringContaining('token')],
        ['Connection rejected'],
      ])
    }
    const client = await open(started)
    await reach('waiting')
    client.reply('go on')
    const url = `${instance.url}/webhook-waiting/${started.executionId}?signature=${started.resumeToken}`
    expect((await call(url)).status).toBe(401)
    await instance.must('POST', `/executions/${started.executionId}/stop`)
    expect([await client.closed, client.heard()]).toEqual([[1000, 'canceled'], []])
  })

  test('counts a reply once, and takes none while the workflow is busy', async () => {
    const release = mock.hold('busy')
    const {started, reach} = await begin(instance, [ask('First'), mock.node('busy'), ask('Second')])
    const client = await open(started)
    await client.hears(1)
    client.reply('one')
    client.reply('one again')
    await mock.reached('busy')
    client.reply('too early')
    client.socket.ping()
    await once(client.socket, 'pong')
    release()
    await client.hears(2)
    client.reply('two')
    const [execution] = await reach('success')
    expect([outputOf(execution, 'First'), outputOf(execution, 'Second')]).toEqual([
      [messageOf('one')],
      [messageOf('two')],
    ])
    expect(client.frames.slice(0, 3)).toEqual(['First?', 'n8n|continue', 'Second?'])
  })

  test('gives way to a newer one, which is asked again and may reply at once', async () => {
    const {started} = await begin(instance, [ask('Size'), echo])
    const older = await open(started)
    await older.hears(1)
    const newer = await open(started)
    newer.reply('large')
    expect([await older.closed, await newer.closed]).toEqual([
      [4000, expect.any(String)],
      [1000, 'success'],
    ])
    expect(newer.heard()).toEqual(['Size?', 'Got large'])
  })

  test('keeps a message until a client shows that it has read it, and cuts one that has gone silent', async () => {
    const {started} = await begin(instance, [tell('One'), tell('Two')])
    const deaf = await open(started, {autoPong: false})
    await deaf.hears(1)
    await instance.passTimeUntil(() => deaf.socket.readyState === deaf.socket.CLOSED, 30_000)
    const widget = await open(started, {autoPong: false})
    const acknowledge = () => widget.socket.send('n8n|heartbeat-ack')
    if (widget.frames.includes('n8n|heartbeat')) acknowledge()
    widget.socket.on('message', (data) => `${data}` === 'n8n|heartbeat' && acknowledge())
    await widget.closed
    expect([deaf.heard(), widget.heard()]).toEqual([['One'], ['One', 'Two']])
  })

  test('is not waited for without end by a message that wants no reply', async () => {
    const {started, executions} = await begin(instance, [tell('One'), tell('Two')])
    const execution = await instance.passTimeUntil(async () => (await executions('success'))[0], 300_000)
    expect(outputOf(execution, 'Two')).toEqual([messageOf('Two')])
    expect(await (await open(started)).closed).toEqual([1000, 'success'])
  })

  test('passes over frames that are no reply, and logs what is wrong with the first', async () => {
    const {started} = await begin(instance, [ask('Size'), echo])
    const client = await open(started)
    await client.hears(1)
    for (const frame of [JSON.stringify({...messageOf(''), chatInput: 1}), 'large', 'null']) client.socket.send(frame)
    client.reply('small')
    expect(await client.hears(2)).toBe('Got small')
    expect(instance.log.match(/frame was ignored.*/g)).toEqual([expect.stringContaining('chatInput')])
  })

  test('closes on a reply that is too long, and the question stands', async () => {
    const {started} = await begin(instance, [ask('Size')])
    const client = await open(started)
    await client.hears(1)
    client.reply('x'.repeat(2 ** 20))
    expect(await client.closed).toEqual([1009, ''])
    expect(await (await open(started)).hears(1)).toBe('Size?')
  })

  test("tells of a failure, but not the node's error", async () => {
    const client = await open((await begin(instance, [tell('One'), nodes.fail('private')])).started)
    expect([await client.closed, client.heard()]).toEqual([[1000, 'error'], ['One']])
  })

  test('closes at shutdown, and its question outlives the restart', async () => {
    const {started} = await begin(instance, [ask('Size'), echo])
    const [before, stalled] = [await open(started), await open((await begin(instance, [ask('Other')])).started)]
    await before.hears(1)
    stalled.socket.pause()
    await instance.halt('SIGTERM')
    expect(await before.closed).toEqual([1001, 'The server is shutting down'])
    await instance.boot()
    const after = await open(started)
    await after.hears(1)
    after.reply('small')
    expect(await after.hears(2)).toBe('Got small')
  })

  test('is refused while its process holds as many as it may', async () => {
    const [{core}, draining, port] = [instance.running, new AbortController(), await freePort()]
    const sockets = new ChatSockets({...core, draining: draining.signal}, 1)
    const server = new HttpServer(() => {}, {
      wants: () => true,
      take: (...given) => sockets.open(...given),
    })
    await server.listen(port, '127.0.0.1', 'N8N_PORT')
    onTestFinished(async () => {
      draining.abort()
      await server.close()
    })
    const [one, two] = await Promise.all([begin(instance, [ask('One')]), begin(instance, [ask('Two')])])
    const url = `http://127.0.0.1:${port}`
    const first = await openSocket(url, one.started)
    await expect(openSocket(url, two.started)).rejects.toThrow('503')
    first.socket.close()
    expect(await (await until(() => openSocket(url, two.started))).hears(1)).toBe('Two?')
  })
})

test('a webhook call that offers an upgrade to HTTP/2 is served as any other', async () => {
  const {url} = await instance.deploy([nodes.hook(), nodes.set('$json.body')])
  const headers = {connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'content-type': 'application/json'}
  const [response] = await once(request(url, {method: 'POST', headers}).end('{"a":1}'), 'response')
  expect(await json(response)).toEqual({a: 1})
})
