import {randomUUID} from 'node:crypto'
import type {Connection} from './connection.js'

const HOLD = `local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`
const RELEASE = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`

/** A key that one holder at a time keeps alive, and that frees itself when the holder dies. */
export class Lease {
  private readonly key: string
  private readonly token = randomUUID()

  constructor(
    private readonly connection: Connection,
    name: string,
    private readonly ttlMs: number,
  ) {
    this.key = connection.key(name)
  }

  /** Takes the lease or extends it. False when another holds it. */
  async hold(): Promise<boolean> {
    const held = this.connection.client.eval(HOLD, 1, this.key, this.token, Math.ceil(this.ttlMs))
    return (await this.connection.call(held)) === 1
  }

  async release(): Promise<void> {
    await this.connection.attempt(this.connection.client.eval(RELEASE, 1, this.key, this.token))
  }
}
