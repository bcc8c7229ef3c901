import type {Socket} from 'node:net'

/** Beyond this many pools, those that nobody is using are closed. */
const MAX_POOLS = 100

/** Hands a new socket to its pool, which destroys it on closing. Gives the socket back. */
export type Adopt = (socket: Socket) => Socket

export interface Loan<Pool> {
  readonly pool: Pool
  /** Safe to call twice. */
  giveBack(): void
}

interface Entry<Pool> {
  readonly pool: Pool
  readonly sockets: Sockets
  borrowers: number
}

/** A pool for each way of connecting. Expressions can make those countless, so their number is bounded. */
export class ConnectionPools<Pool> {
  private readonly entries = new Map<string, Entry<Pool>>()

  /** `end` tells a pool to make no more connections. */
  constructor(private readonly end: (pool: Pool) => Promise<unknown>) {}

  borrow(key: string, open: (adopt: Adopt) => Pool): Loan<Pool> {
    const entry = this.entries.get(key) ?? this.add(key, open)
    let isOut = true
    entry.borrowers++
    return {
      pool: entry.pool,
      giveBack() {
        if (isOut) entry.borrowers--
        isOut = false
      },
    }
  }

  /** Fails what is still under way: waiting for a silent peer could take minutes. */
  async close(): Promise<void> {
    await Promise.all([...this.entries].map(([key, entry]) => this.remove(key, entry)))
  }

  private add(key: string, open: (adopt: Adopt) => Pool): Entry<Pool> {
    if (this.entries.size >= MAX_POOLS) {
      for (const [other, entry] of this.entries) if (entry.borrowers === 0) void this.remove(other, entry)
    }
    const sockets = new Sockets()
    const entry = {pool: open(sockets.adopt), sockets, borrowers: 0}
    this.entries.set(key, entry)
    return entry
  }

  private remove(key: string, {pool, sockets}: Entry<Pool>): Promise<unknown> {
    this.entries.delete(key)
    // A pool may wait for its borrowers, so it is the sockets that are awaited.
    this.end(pool).catch(() => {})
    return sockets.destroy()
  }
}

/** Libraries lose sight of a socket that is still connecting, or that waits for its peer to hang up. */
class Sockets {
  private readonly open = new Set<Socket>()
  private isDestroyed = false

  readonly adopt: Adopt = (socket) => {
    if (this.isDestroyed) return socket.destroy()
    this.open.add(socket)
    return socket.once('close', () => this.open.delete(socket))
  }

  destroy(): Promise<unknown> {
    this.isDestroyed = true
    return Promise.all([...this.open].map((socket) => new Promise((closed) => socket.once('close', closed).destroy())))
  }
}
