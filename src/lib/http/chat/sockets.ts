import type {IncomingMessage} from 'node:http'
import type {Duplex} from 'node:stream'
import {type WebSocket, WebSocketServer} from 'ws'
import type {Settings} from '../../config/settings.js'
import type {Vault} from '../../runtime/credentials/vault.js'
import {findMany} from '../../store/queries/executions.js'
import {duty, EVERY_SECOND} from '../../support/duty.js'
import type {MessageOf, Messages} from '../../transport/messages.js'
import {refuseUpgrade} from '../server.js'
import {REJECTED} from './frames.js'
import {CLOSE, hangUp} from './line.js'
import {executionIn} from './tokens.js'
import {Visitor, type VisitorParts} from './visitor.js'

const MAX_SOCKETS = 5000
const REPLACED = 'A newer socket has taken over'

export interface SocketParts extends VisitorParts {
  readonly settings: Settings
  readonly vault: Vault
  readonly messages: Messages
  readonly draining: AbortSignal
}

/** The chat sockets that this process holds. Hints make them prompt, and a poll of their rows makes them sure. */
export class ChatSockets {
  private readonly server: WebSocketServer
  /** Whoever has no token is told so over a socket, as by n8n, but can make this process hold nothing. */
  private readonly forStrangers = new WebSocketServer({noServer: true, clientTracking: false, maxPayload: 1})
  private readonly visitors = new Map<string, {readonly openedAt: number; readonly visitor: Visitor}>()

  constructor(
    private readonly parts: SocketParts,
    private readonly maxSockets = MAX_SOCKETS,
  ) {
    const {settings, messages, draining} = parts
    this.server = new WebSocketServer({noServer: true, clientTracking: false, maxPayload: settings.http.maxBodyBytes})
    if (draining.aborted) return
    messages.on('execution-progressed', ({executionId}) => this.visitors.get(executionId)?.visitor.look())
    messages.on('chat-socket-opened', (opened) => this.giveWay(opened))
    const polling = duty('Polling for chat sockets', EVERY_SECOND, () => this.poll(), parts)
    draining.addEventListener('abort', () => {
      void polling.stop()
      for (const {visitor} of this.visitors.values()) visitor.close(CLOSE.goingAway, 'The server is shutting down')
    })
  }

  open(request: IncomingMessage, connection: Duplex, head: Buffer): void {
    if (this.parts.draining.aborted) return void refuseUpgrade(connection, 503, 'The server is shutting down')
    const executionId = executionIn(request.url ?? '', this.parts.vault)
    if (!executionId) return void this.forStrangers.handleUpgrade(request, connection, head, reject)
    if (this.visitors.size >= this.maxSockets && !this.visitors.has(executionId)) {
      return void refuseUpgrade(connection, 503, `This process holds ${this.maxSockets} chat sockets already`)
    }
    this.server.handleUpgrade(request, connection, head, (socket) => this.hold(executionId, socket))
  }

  /** An execution has one socket, the newest, so that each message goes to one client. */
  private hold(executionId: string, socket: WebSocket): void {
    this.visitors.get(executionId)?.visitor.close(CLOSE.replaced, REPLACED)
    const held = {openedAt: this.parts.clock.now(), visitor: new Visitor(executionId, socket, this.parts)}
    this.visitors.set(executionId, held)
    socket.once('close', () => this.visitors.get(executionId) === held && this.visitors.delete(executionId))
    this.parts.messages.broadcast({type: 'chat-socket-opened', executionId, openedAt: held.openedAt})
  }

  /** The news of a socket may come after that of its successor. */
  private giveWay({executionId, openedAt}: MessageOf<'chat-socket-opened'>): void {
    const held = this.visitors.get(executionId)
    if (held && held.openedAt < openedAt) held.visitor.close(CLOSE.replaced, REPLACED)
  }

  private async poll(): Promise<void> {
    const visitors = [...this.visitors.values()].map(({visitor}) => visitor)
    if (visitors.length === 0) return
    const rows = await this.parts.database.read(() => findMany(visitors.map(({executionId}) => executionId)))
    const rowsById = new Map(rows.map((row) => [row.id, row]))
    for (const visitor of visitors) if (visitor.isBehind(rowsById.get(visitor.executionId))) visitor.look()
  }
}

function reject(socket: WebSocket): void {
  socket.on('error', () => {})
  socket.send(REJECTED)
  hangUp(socket, CLOSE.refused, 'The token is not that of this executionId')
}
