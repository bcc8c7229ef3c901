import {once} from 'node:events'
import {createServer, get} from 'node:http'
import {text} from 'node:stream/consumers'
import {afterEach, expect, onTestFinished, test, vi} from 'vitest'
import {Outgoing} from '../../src/lib/http/calls/outgoing.js'
import {HeldCallers} from '../../src/lib/runtime/callers/held-callers.js'
import {Relay} from '../../src/lib/runtime/callers/relay.js'
import {Messages} from '../../src/lib/transport/messages.js'

afterEach(() => vi.useRealTimers())

const item = (content: string) => ({type: 'item', content, metadata: {}})
const SUCCESS = {executionId: '1', status: 'success'}
const chunksIn = (body: string) => body.trim().split('\n').map(JSON.parse)

/** A worker's relay to a real caller that a main holds. The messages that `isLost` picks do not arrive. */
async function connect(isLost = (_message) => false) {
  vi.useFakeTimers({toFake: ['setTimeout', 'clearTimeout']})
  const listeners = {}
  const sent = []
  const join = (id: string) => {
    const publish = (message, to) => {
      sent.push(message)
      if (!isLost(message)) setImmediate(() => listeners[to](message))
    }
    return new Messages({publish, subscribe: (listener) => (listeners[id] = listener)}, id)
  }
  const callers = new HeldCallers({read: async () => []}, {read: async () => undefined}, join('main'))
  const server = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void server.close().closeAllConnections())
  await once(server, 'listening')
  const request = get(`http://127.0.0.1:${server.address().port}`)
  const outgoing = new Outgoing((await once(server, 'request'))[1], {})
  const hold = Object.assign(callers.hold({mode: 'streaming'}, outgoing), {executionId: '1'})
  outgoing.openStream()
  const [response] = await once(request, 'response')
  return {relay: new Relay(hold.address, join('worker')), callers, response, sent}
}

/** Lets seconds pass until `work` is done. */
async function hurry(work: Promise<unknown>) {
  let isDone = false
  const done = work.finally(() => (isDone = true))
  while (!isDone) {
    for (let turn = 0; turn < 5; turn++) await new Promise(setImmediate)
    await vi.advanceTimersByTimeAsync(1000)
  }
  return done
}

/** Sends 40 MB, and counts how much of it the relay has taken. */
function flood(relay: Relay) {
  const progress = {megabytes: 0}
  const send = async () => {
    for (; progress.megabytes < 40; progress.megabytes++) await relay.sendChunk(item('x'.repeat(1e6)))
    await relay.finish(SUCCESS)
  }
  return Object.assign(progress, {done: send()})
}

async function untilFull(sent) {
  while (!sent.some(({state}) => state === 'full')) await hurry(new Promise(setImmediate))
}

test('a node waits for a caller that does not read, which then gets everything', async () => {
  const {relay, response, sent} = await connect()
  const sending = flood(relay)
  await untilFull(sent)
  expect(sending.megabytes).toBeLessThan(20)
  expect(chunksIn(await text(response)).map(({content}) => content.length)).toEqual(Array(40).fill(1e6))
})

test('a caller that stalls for good is cut off, and the execution goes on', async () => {
  const {relay, response} = await connect()
  await hurry(flood(relay).done)
  await expect(text(response)).rejects.toThrow('aborted')
})

test('an execution goes on at once when its caller hangs up', async () => {
  const {relay, response, sent} = await connect()
  const sending = flood(relay)
  await untilFull(sent)
  response.destroy()
  await sending.done
  expect(sent.at(-1).state).toBe('closed')
})

test('lost messages lose and double nothing, and no character is split', async () => {
  let count = 0
  const {relay, response} = await connect(() => ++count % 3 === 0)
  const contents = ['😀'.repeat(2e5), `a${'😀'.repeat(2e5)}`, 'last']
  const body = text(response)
  for (const content of contents) void relay.sendChunk(item(content))
  await hurry(relay.finish(SUCCESS))
  expect(chunksIn(await body).map(({content}, index) => content === contents[index])).toEqual([true, true, true])
})

test.for([
  [
    'between chunks ends with an error chunk',
    10,
    (body) => expect(body).resolves.toMatch(/\n.*"error".*was lost.*\n$/),
  ],
  ['within a chunk is cut off', 2e5, (body) => expect(body).rejects.toThrow('aborted')],
])('a stream that breaks %s', async ([, length, check]) => {
  const {relay, response, callers} = await connect(({sequence}) => sequence > 0)
  const checked = check(text(response))
  await relay.sendChunk(item('x'.repeat(length)))
  await hurry(relay.finish(SUCCESS))
  while (callers.count > 0) await callers.poll()
  await checked
})

test('a node that sends far too much without waiting has its stream end with an error chunk', async () => {
  const {relay, response} = await connect()
  for (let count = 0; count < 80; count++) void relay.sendChunk(item('x'.repeat(1e6)))
  void relay.finish(SUCCESS)
  expect((await text(response)).slice(-300)).toMatch(/\n\{"type":"error".*cut short.*\n$/)
})
