import {
  type Cache,
  type LogLimits,
  type LogPlace,
  type LogSlice,
  MAX_EMPTIED_LOGS,
  MAX_SLICE_ENTRIES,
  type SetLimits,
  type Totals,
} from '../cache.js'
import {newLogId} from '../memory/bounded-log.js'
import type {Connection} from './connection.js'

// A log is one hash: its entries by position, beside the fields `id`, `first`, `last` and `bytes`.
// Three more keys account for all logs: their sizes, with the `total` and a `turn` that counts appends, and by that turn
// those that hold entries and those that were emptied. One that has expired is the oldest, and so the first to be struck off.
const APPEND = `local key, sizes, filled, emptied = unpack(KEYS)
local state = redis.call('HMGET', key, 'first', 'last', 'bytes')
local first, last, bytes = tonumber(state[1] or 0), tonumber(state[2] or -1), tonumber(state[3] or 0)
for index = 5, #ARGV do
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
redis.call('PEXPIRE', key, ARGV[2])

local turn = redis.call('HINCRBY', sizes, 'turn', 1)
local total = redis.call('HINCRBY', sizes, 'total', bytes - (redis.call('HGET', sizes, key) or 0))
redis.call('HSET', sizes, key, bytes)
redis.call('ZADD', filled, turn, key)
redis.call('ZREM', emptied, key)
while total > tonumber(ARGV[4]) and redis.call('ZCARD', filled) > 1 do
  local oldest = redis.call('ZPOPMIN', filled)[1]
  total = redis.call('HINCRBY', sizes, 'total', 0 - (redis.call('HGET', sizes, oldest) or 0))
  redis.call('HDEL', sizes, oldest)
  local id, newest = unpack(redis.call('HMGET', oldest, 'id', 'last'))
  if id then
    local ttl = redis.call('PTTL', oldest)
    redis.call('DEL', oldest)
    redis.call('HSET', oldest, 'id', id, 'first', newest + 1, 'last', newest, 'bytes', 0)
    redis.call('PEXPIRE', oldest, ttl)
    redis.call('ZADD', emptied, turn, oldest)
  end
end
while redis.call('ZCARD', emptied) > ${MAX_EMPTIED_LOGS} do redis.call('DEL', redis.call('ZPOPMIN', emptied)[1]) end
for index = 2, #KEYS do
  if redis.call('PTTL', KEYS[index]) < tonumber(ARGV[2]) then redis.call('PEXPIRE', KEYS[index], ARGV[2]) end
end`
const READ = `local id, first, last = unpack(redis.call('HMGET', KEYS[1], 'id', 'first', 'last'))
if not id then return nil end
local from = math.max(tonumber(first), id == ARGV[1] and tonumber(ARGV[2]) or 0)
local slice = {id, from}
for position = from, math.min(tonumber(last), from + ${MAX_SLICE_ENTRIES - 1}) do
  table.insert(slice, redis.call('HGET', KEYS[1], position))
end
return slice`
// A set is sorted by when its members expire, on the server's clock.
const PUT_MEMBER = `local time = redis.call('TIME')
local now = time[1] * 1000 + time[2] / 1000
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
if ARGV[4] == 'renew' and not redis.call('ZSCORE', KEYS[1], ARGV[1]) then return 0 end
redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1])
redis.call('ZREMRANGEBYRANK', KEYS[1], 0, -1 - ARGV[3])
redis.call('PEXPIRE', KEYS[1], ARGV[2])
return 1`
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

  async delete(key: string): Promise<void> {
    await this.connection.call(this.connection.client.del(this.keyOf(key)))
  }

  async addMember(key: string, member: string, limits: SetLimits): Promise<void> {
    await this.putMember(key, member, limits, 'add')
  }

  renewMember(key: string, member: string, limits: SetLimits): Promise<boolean> {
    return this.putMember(key, member, limits, 'renew')
  }

  async removeMember(key: string, member: string): Promise<void> {
    await this.connection.call(this.connection.client.zrem(this.keyOf(key), member))
  }

  async append(key: string, entries: readonly string[], {ttlMs, maxBytes, maxTotalBytes}: LogLimits): Promise<void> {
    const keys = [this.keyOf(key), ...['sizes', 'filled', 'emptied'].map((name) => this.connection.key(`logs:${name}`))]
    const values = [newLogId(), `${Math.ceil(ttlMs)}`, `${maxBytes}`, `${maxTotalBytes}`, ...entries]
    await this.connection.call(this.connection.client.call('eval', [APPEND, keys.length, ...keys, ...values]))
  }

  async read(key: string, from?: LogPlace): Promise<LogSlice | undefined> {
    const reading = this.connection.client.eval(READ, 1, this.keyOf(key), from?.logId ?? '', from?.position ?? 0)
    const slice = (await this.connection.call(reading)) as [string, number, ...string[]] | null
    if (!slice) return undefined
    const [logId, position, ...entries] = slice
    return {logId, position, entries}
  }

  async close(): Promise<void> {}

  private async putMember(key: string, member: string, limits: SetLimits, wish: 'add' | 'renew'): Promise<boolean> {
    const values = [member, Math.ceil(limits.ttlMs), limits.maxMembers, wish]
    return (await this.connection.call(this.connection.client.eval(PUT_MEMBER, 1, this.keyOf(key), ...values))) === 1
  }

  private keyOf(key: string): string {
    return this.connection.key(`cache:${key}`)
  }
}
