import {once} from 'node:events'
import {createServer, IncomingMessage, type Server, type ServerResponse, STATUS_CODES} from 'node:http'
import {Server as NetServer} from 'node:net'
import type {Duplex} from 'node:stream'
import {JSON_TYPE} from '../engine/responses.js'
import {within} from '../support/async.js'
import {BatonError, codeOf, messageOf} from '../support/errors.js'

/** Longer than the idle timeout of common load balancers, so that they are the ones to close. */
const KEEP_ALIVE_MS = 75_000
/** Time for a busy keep-alive connection to send its next request, and be told that it is the last. */
const LINGER_MS = 250

export type Handler = (request: IncomingMessage, response: ServerResponse) => void

/** Takes over the connections of requests that ask for another protocol. It must close them itself. */
export interface Upgrades {
  wants(request: IncomingMessage): boolean
  take(request: IncomingMessage, connection: Duplex, head: Buffer): void
}

export function refuseUpgrade(connection: Duplex, status: number, message: string): void {
  const body = JSON.stringify({message})
  const headers = ['Connection: close', `Content-Type: ${JSON_TYPE}`, `Content-Length: ${Buffer.byteLength(body)}`]
  const text = [`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...headers, '', body].join('\r\n')
  connection.end(text, () => connection.destroy())
}

/**
 * A server that takes upgrades is handed all that are offered, such as the `h2c` with which Java's client and curl
 * call a webhook. On Node 20, only the request itself can say that it is to be served as usual.
 */
function requestsFor(upgrades: Upgrades): typeof IncomingMessage {
  return class extends IncomingMessage {
    declare private offersUpgrade: boolean | null

    get upgrade(): boolean {
      return this.offersUpgrade === true && (this.method === 'CONNECT' || upgrades.wants(this))
    }

    set upgrade(isOffered: boolean | null) {
      this.offersUpgrade = isOffered
    }
  }
}

/** A listener that can stop without failing a request. */
export class HttpServer {
  private readonly server: Server
  private closed: Promise<unknown> | undefined

  constructor(handle: Handler, upgrades?: Upgrades) {
    const options = {keepAliveTimeout: KEEP_ALIVE_MS, noDelay: true, IncomingMessage: upgrades && requestsFor(upgrades)}
    this.server = createServer(options, (request, response) => {
      if (this.closed) response.shouldKeepAlive = false
      handle(request, response)
    })
    if (!upgrades) return
    this.server.on('upgrade', (request, connection, head) => {
      // The server no longer listens for this connection's errors.
      connection.on('error', () => connection.destroy())
      upgrades.take(request, connection, head)
    })
  }

  async listen(port: number, address: string, variable: string): Promise<void> {
    // With no address, Node listens on "::" where there is IPv6 and on "0.0.0.0" where there is not.
    this.server.listen({port, host: address === '::' ? undefined : address, backlog: 4096})
    await once(this.server, 'listening').catch((cause) => {
      const advice = codeOf(cause) === 'EADDRINUSE' ? 'it is in use' : messageOf(cause)
      const message = `Cannot listen on port ${port} of ${address}: ${advice}. Check ${variable} and N8N_LISTEN_ADDRESS.`
      throw new BatonError('usage', 'cannot-listen', message, {cause})
    })
  }

  /** Takes no more connections, and resolves when those that it has are answered and closed. Safe to call twice. */
  close(): Promise<unknown> {
    this.closed ??= this.closeGently()
    return this.closed
  }

  /** Cuts whatever is still open. */
  destroy(): void {
    this.server.closeAllConnections()
  }

  private async closeGently(): Promise<void> {
    // The HTTP server's own close would cut idle connections at once, and with them a request that is on its way.
    const closed = new Promise<true>((resolve) => NetServer.prototype.close.call(this.server, () => resolve(true)))
    while (!(await within(LINGER_MS, closed))) this.server.closeIdleConnections()
  }
}
