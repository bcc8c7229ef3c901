import {once} from 'node:events'
import {createServer} from 'node:http'
import type {AddressInfo, Socket} from 'node:net'
import {expect, onTestFinished, test} from 'vitest'
import {Resources} from '../../src/lib/support/resources.js'
import {callOut, serve} from '../helpers/outside.js'
import {itemsOf} from '../helpers/workflows.js'

/** A server that never hangs up by itself, and answers only plain requests for `/answer`. */
async function patientServer() {
  const sockets = new Set<Socket>()
  const server = createServer(
    {keepAliveTimeout: 600_000},
    ({url}, response) => url?.endsWith('/answer') && response.end(),
  )
  server.on('clientError', () => {})
  server.on('connection', (socket) => {
    sockets.add(socket)
    for (const event of ['end', 'close']) socket.once(event, () => sockets.delete(socket))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return {address: `127.0.0.1:${(server.address() as AddressInfo).port}`, sockets}
}

test.for(['directly', 'through a proxy'])('closing hangs up a connection that was kept alive %s', async (way) => {
  const {address, sockets} = await patientServer()
  const resources = new Resources()
  const parameters = {url: `http://${address}/answer`, options: way === 'directly' ? {} : {proxy: address}}
  expect((await callOut('httpRequest@4.2', parameters, {host: {resources}})).error).toBeUndefined()
  expect(sockets.size).toBe(1)
  await resources.close()
  await expect.poll(() => sockets.size).toBe(0)
})

test.for(['http', 'https'])('closing fails a request that is left waiting over %s', async (scheme) => {
  const {address, sockets} = await patientServer()
  const resources = new Resources()
  const waiting = callOut('httpRequest@4.2', {url: `${scheme}://${address}/silence`}, {host: {resources}})
  await expect.poll(() => sockets.size).toBe(1)
  await resources.close()
  expect((await waiting).error?.message).toMatch(/failed/)
  await expect.poll(() => sockets.size).toBe(0)
})

test('no request fails when each item needs a pool of its own', async () => {
  const {url} = await serve()
  const resources = new Resources()
  onTestFinished(() => resources.close())
  const items = itemsOf(...Array.from({length: 300}, (_, index) => ({timeout: 60_000 + index})))
  const parameters = {url, options: {timeout: '={{ $json.timeout }}'}}
  const {json} = await callOut('httpRequest@4.2', parameters, {items, host: {resources}})
  expect(json).toEqual(items.map(() => ({ok: true})))
})
