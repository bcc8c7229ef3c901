import {once} from 'node:events'
import {createServer, type IncomingHttpHeaders} from 'node:http'
import type {AddressInfo} from 'node:net'
import {buffer} from 'node:stream/consumers'
import {onTestFinished} from 'vitest'

interface Received {
  readonly line: string
  readonly path: string
  readonly query: Record<string, string>
  readonly headers: IncomingHttpHeaders
  readonly bytes: Buffer
}

/** A stand-in for a vendor's service, for one test. `answer` gives a status, bytes or JSON. */
export async function startVendor(answer: (request: Received) => number | object = () => ({})) {
  const requests: Received[] = []
  const server = createServer(async (incoming, response) => {
    const {pathname: path, searchParams} = new URL(`${incoming.url}`, 'http://127.0.0.1')
    const [line, query] = [`${incoming.method} ${incoming.url}`, Object.fromEntries(searchParams)]
    const request = {line, path, query, headers: incoming.headers, bytes: await buffer(incoming)}
    requests.push(request)
    const given = answer(request)
    if (typeof given === 'number') response.writeHead(given).end()
    else if (Buffer.isBuffer(given)) response.end(given)
    else response.writeHead(200, {'content-type': 'application/json'}).end(JSON.stringify(given))
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {url, requests, lines: () => requests.map(({line}) => line)}
}
