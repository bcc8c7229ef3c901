import {type Cache, type LogLimits, type LogPlace, type LogSlice, MAX_SLICE_ENTRIES, type Totals} from '../cache.js'
import {newLogId} from '../memory/bounded-log.js'
import type {Connection} from './connection.js'

// A log is one hash: its entries by position, beside the fields `id`, `first`, `last` and `bytes`.
const APPEND = `local key = KEYS[1]
local state = redis.call('HMGET', key, 'first', 'last', 'bytes')
local first, last, bytes = tonumber(state[1] or 0), tonumber(state[2] or -1), tonumber(state[3] or 0)
for index = 4, #ARGV do
  last, bytes = last + 1, bytes + #ARGV[index]
  redis.call('HSET', key, last, ARGV[index])
end
while bytes > tonumber(ARGV[3]) and first < last do
  bytes = bytes - redis.call('HSTRLEN', key, first)
  redis.call('HDEL', key, first)
  first = first + 1
end
redis.call('HSETNX', key, 'id', ARGV[1])
redis.call('HSET', key, 'first', first, 'last', last, 'bytes', bytes)
redis.call('PEXPIRE', key, ARGV[2])`
const READ = `local id, first, last = unpack(redis.call('HMGET', KEYS[1], 'id', 'first', 'last'))
if not id then return nil end
local from = math.max(tonumber(first), id == ARGV[1] and tonumber(ARGV[2]) or 0)
local slice = {id, from}
for position = from, math.min(tonumber(last), from + ${MAX_SLICE_ENTRIES - 1}) do
  table.insert(slice, redis.call('HGET', KEYS[1], position))
end
return slice`
const ADD = `for name, amount in pairs(cjson.decode(ARGV[1])) do redis.call('HINCRBYFLOAT', KEYS[1], name, amount) end
redis.call('PEXPIRE', KEYS[1], ARGV[2])`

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

  async add(key: string, amounts: Totals, ttlMs: number): Promise<void> {
    const {connection} = this
    await connection.call(connection.client.eval(ADD, 1, this.keyOf(key), JSON.stringify(amounts), Math.ceil(ttlMs)))
  }

  async totals(key: string): Promise<Totals> {
    const totals = await this.connection.call(this.connection.client.hgetall(this.keyOf(key)))
    return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, Number(total)]))
  }

  async prolong(key: string, ttlMs: number): Promise<boolean> {
    return (await this.connection.call(this.connection.client.pexpire(this.keyOf(key), Math.ceil(ttlMs)))) === 1
  }

  async delete(key: string): Promise<void> {
    await this.connection.call(this.connection.client.del(this.keyOf(key)))
  }

  async append(key: string, entries: readonly string[], {ttlMs, maxBytes}: LogLimits): Promise<void> {
    const values = [this.keyOf(key), newLogId(), `${Math.ceil(ttlMs)}`, `${maxBytes}`, ...entries]
    await this.connection.call(this.connection.client.call('eval', [APPEND, 1, ...values]))
  }

  async read(key: string, from?: LogPlace): Promise<LogSlice | undefined> {
    const reading = this.connection.client.eval(READ, 1, this.keyOf(key), from?.logId ?? '', from?.position ?? 0)
    const slice = (await this.connection.call(reading)) as [string, number, ...string[]] | null
    if (!slice) return undefined
    const [logId, position, ...entries] = slice
    return {logId, position, entries}
  }

  async close(): Promise<void> {}

  private keyOf(key: string): string {
    return this.connection.key(`cache:${key}`)
  }
}
