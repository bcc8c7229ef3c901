import type {Cache} from '../cache.js'
import type {Connection} from './connection.js'

export class RedisCache implements Cache {
  constructor(private readonly connection: Connection) {}

  async get(key: string): Promise<string | undefined> {
    return (await this.connection.call(this.connection.client.get(this.keyOf(key)))) ?? undefined
  }

  async set(key: string, value: string, ttlMs: number): Promise<void> {
    // Redis refuses an expiry that is not a positive whole number.
    if (ttlMs <= 0) return this.delete(key)
    await this.connection.call(this.connection.client.set(this.keyOf(key), value, 'PX', Math.ceil(ttlMs)))
  }

  async delete(key: string): Promise<void> {
    await this.connection.call(this.connection.client.del(this.keyOf(key)))
  }

  async close(): Promise<void> {}

  private keyOf(key: string): string {
    return this.connection.key(`cache:${key}`)
  }
}
