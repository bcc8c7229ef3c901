import {once} from 'node:events'
import {createServer, get} from 'node:http'
import {setImmediate as nextTurn} from 'node:timers/promises'
import {expect, onTestFinished, test} from 'vitest'
import {EventStream} from '../../src/lib/http/event-stream.js'

test('a sender is held to the pace of its reader, and let go when the reader leaves', async () => {
  const server = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  const request = get({host: '127.0.0.1', port: server.address().port})
  const [, response] = await once(server, 'request')
  const stream = new EventStream(response, new AbortController().signal)
  const [reader] = await once(request, 'response')
  let isSent = false
  // More than the sockets between them can hold.
  const sending = stream.send('chunk', 'x'.repeat(2 ** 26)).then(() => {
    isSent = true
  })
  await once(reader, 'readable')
  await nextTurn()
  expect(isSent).toBe(false)
  reader.destroy()
  await sending
  expect(stream.signal.aborted).toBe(true)
})
