import type {InstanceRegistry, ProcessFigures} from '../instance-registry.js'
import type {Connection} from './connection.js'

const REPORTS_PER_TTL = 10

/** Each process keeps a key of its figures alive. A set names those keys, so that listing them needs no scan. */
export class RedisInstanceRegistry implements InstanceRegistry {
  private readonly index: string
  private readonly ownKey: string
  private timer?: NodeJS.Timeout

  constructor(
    private readonly connection: Connection,
    id: string,
    private readonly ttlMs: number,
  ) {
    this.index = connection.key('processes')
    this.ownKey = connection.key(`process:${id}`)
  }

  announce(figures: () => ProcessFigures): void {
    const {client} = this.connection
    const report = (): void => {
      const stored = client.set(this.ownKey, JSON.stringify(figures()), 'PX', Math.ceil(this.ttlMs))
      void this.connection.attempt(Promise.all([stored, client.sadd(this.index, this.ownKey)]))
    }
    this.timer = setInterval(report, Math.min(1000, this.ttlMs / REPORTS_PER_TTL)).unref()
    report()
  }

  async list(): Promise<ProcessFigures[]> {
    const {connection} = this
    const keys = await connection.call(connection.client.smembers(this.index))
    if (keys.length === 0) return []
    const reports = await connection.call(connection.client.mget(keys))
    const expired = keys.filter((_, index) => !reports[index])
    if (expired.length > 0) await connection.attempt(connection.client.srem(this.index, expired))
    return reports.flatMap((report) => (report ? JSON.parse(report) : []))
  }

  /** Redis cannot tell a death from a silence. */
  onExit(): void {}

  async close(): Promise<void> {
    if (!this.timer) return
    clearInterval(this.timer)
    this.timer = undefined
    const {client} = this.connection
    await this.connection.attempt(Promise.all([client.del(this.ownKey), client.srem(this.index, this.ownKey)]))
  }
}
