import {randomUUID} from 'node:crypto'
import type {Cache, SetLimits} from '../../transport/cache.js'

/** Many clients never end their sessions, so a new one displaces the idlest, whose client would simply open another. */
const LIMITS: SetLimits = {ttlMs: 24 * 3_600_000, maxMembers: 10_000}
/** The session of an event stream is renewed by the process that holds the stream, and so ends soon after it does. */
export const STREAM_LEASE_MS = 15_000

/** The sessions of one trigger. All that is kept of one is that it exists and, if it has a stream, who holds that. */
export class Sessions {
  /** Names the trigger. */
  readonly key: string

  constructor(
    private readonly cache: Cache,
    workflowId: string,
    trigger: string,
  ) {
    this.key = `mcp:${JSON.stringify([workflowId, trigger])}`
  }

  async open(): Promise<string> {
    const id = randomUUID()
    await this.cache.addMember(this.key, id, LIMITS)
    return id
  }

  /** Says whether the session exists, and puts off its expiry. */
  use(id: string): Promise<boolean> {
    return this.cache.renewMember(this.key, id, LIMITS)
  }

  end(id: string): Promise<void> {
    return this.cache.removeMember(this.key, id)
  }

  holdStream(id: string, processId: string): Promise<void> {
    return this.cache.set(this.streamKey(id), processId, STREAM_LEASE_MS)
  }

  holderOf(id: string): Promise<string | undefined> {
    return this.cache.get(this.streamKey(id))
  }

  endStream(id: string): Promise<void> {
    return this.cache.delete(this.streamKey(id))
  }

  private streamKey(id: string): string {
    return `${this.key}:${id}`
  }
}
