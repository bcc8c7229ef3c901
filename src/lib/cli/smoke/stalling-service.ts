import {once} from 'node:events'
import {createServer} from 'node:http'
import type {AddressInfo} from 'node:net'

export interface StallingService {
  readonly url: string
  readonly calls: number
  close(): void
}

/** Never answers its first call, which keeps a run in its worker for as long as it takes to kill that. */
export async function startStallingService(): Promise<StallingService> {
  let calls = 0
  const server = createServer((_request, response) => {
    if (++calls > 1) response.writeHead(200, {'content-type': 'application/json'}).end('{}')
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    get calls(): number {
      return calls
    },
    close: () => server.close().closeAllConnections(),
  }
}
