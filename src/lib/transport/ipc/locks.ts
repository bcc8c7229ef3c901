import {LockTable, whileClaimed} from '../lock-table.js'
import type {Locks} from '../locks.js'
import type {Host, Peer} from './host.js'
import type {Link} from './link.js'

export class IpcLocks implements Locks {
  private readonly grants = new Map<string, () => void>()
  private lastTicket = 0

  constructor(private readonly link: Link) {
    link.on('lock:granted', (ticket) => this.grants.get(ticket)?.())
  }

  withLock<T>(name: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return whileClaimed((grant) => this.claim(name, grant), work, signal)
  }

  async close(): Promise<void> {}

  private claim(name: string, grant: () => void): () => void {
    const ticket = `${++this.lastTicket}`
    this.grants.set(ticket, grant)
    this.link.channel.send('lock:claim', ticket, JSON.stringify(name))
    return () => {
      this.grants.delete(ticket)
      this.link.channel.send('lock:withdraw', ticket)
    }
  }
}

export class LockHost implements Host {
  readonly prefix = 'lock'
  private readonly table = new LockTable()
  /** For each peer, what withdraws each of its tickets. */
  private readonly claims = new Map<Peer, Map<string, () => void>>()

  onMessage(peer: Peer, type: string, ticket: string, name: string): void {
    const claims = this.claims.get(peer) ?? new Map<string, () => void>()
    this.claims.set(peer, claims)
    if (type === 'lock:claim') {
      const grant = (): void => peer.channel.send('lock:granted', ticket)
      claims.set(ticket, this.table.claim(name, grant))
    } else {
      claims.get(ticket)?.()
      claims.delete(ticket)
    }
  }

  onExit(peer: Peer): void {
    for (const withdraw of this.claims.get(peer)?.values() ?? []) withdraw()
    this.claims.delete(peer)
  }
}
