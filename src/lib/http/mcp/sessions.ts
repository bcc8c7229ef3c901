import {randomUUID} from 'node:crypto'
import type {Cache} from '../../transport/cache.js'

const IDLE_MS = 24 * 3_600_000
/** The session of an event stream is renewed by the process that holds the stream, and so ends soon after it does. */
export const STREAM_LEASE_MS = 15_000

/** The sessions of one trigger. All that is kept of one is that it exists and, if it has a stream, who holds that. */
export class Sessions {
  constructor(
    private readonly cache: Cache,
    private readonly workflowId: string,
    private readonly trigger: string,
  ) {}

  async open(): Promise<string> {
    const id = randomUUID()
    await this.cache.set(this.keyOf('http', id), '', IDLE_MS)
    return id
  }

  /** Says whether the session exists, and puts off its expiry. */
  use(id: string): Promise<boolean> {
    return this.cache.prolong(this.keyOf('http', id), IDLE_MS)
  }

  end(id: string): Promise<void> {
    return this.cache.delete(this.keyOf('http', id))
  }

  holdStream(id: string, processId: string): Promise<void> {
    return this.cache.set(this.keyOf('sse', id), processId, STREAM_LEASE_MS)
  }

  holderOf(id: string): Promise<string | undefined> {
    return this.cache.get(this.keyOf('sse', id))
  }

  endStream(id: string): Promise<void> {
    return this.cache.delete(this.keyOf('sse', id))
  }

  private keyOf(transport: 'http' | 'sse', id: string): string {
    return `mcp:${JSON.stringify([this.workflowId, this.trigger, transport, id])}`
  }
}
