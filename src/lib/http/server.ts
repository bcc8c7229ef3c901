import {once} from 'node:events'
import {createServer, type IncomingMessage, type Server, type ServerResponse} from 'node:http'
import {Server as NetServer} from 'node:net'
import {within} from '../support/async.js'
import {BatonError, codeOf, messageOf} from '../support/errors.js'

/** Longer than the idle timeout of common load balancers, so that they are the ones to close. */
const KEEP_ALIVE_MS = 75_000
/** Time for a busy keep-alive connection to send its next request, and be told that it is the last. */
const LINGER_MS = 250

export type Handler = (request: IncomingMessage, response: ServerResponse) => void

/** A listener that can stop without failing a request. */
export class HttpServer {
  private readonly server: Server
  private closed: Promise<unknown> | undefined

  constructor(handle: Handler) {
    this.server = createServer({keepAliveTimeout: KEEP_ALIVE_MS, noDelay: true}, (request, response) => {
      if (this.closed) response.shouldKeepAlive = false
      handle(request, response)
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
