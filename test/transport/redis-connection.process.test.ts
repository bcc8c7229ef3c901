import {Redis} from 'ioredis'
import {expect, onTestFinished, test, vi} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {createLogger} from '../../src/lib/support/log.js'
import {openBull} from '../../src/lib/transport/redis/bull.js'
import {Connection} from '../../src/lib/transport/redis/connection.js'
import {describeWith, freePort, startProxy, startRedis} from '../helpers/services.js'
import {figures} from './contracts/instance-registry.js'
import {inbox, job, joinWith, redisVariables} from './networks.js'

async function ownRedis(options?: string[]) {
  const redis = await startRedis(options)
  onTestFinished(() => redis.remove())
  return redis
}

async function tell({port}: {port: number}, ...command: [string, ...(string | number)[]]) {
  const admin = new Redis(port, '127.0.0.1')
  return admin.call(...command).finally(() => admin.disconnect())
}

/** A process that uses every subsystem, and the check that all of them work. */
async function busyProcess(variables: Record<string, string>) {
  const member = await joinWith(variables)
  const handle = vi.fn(async () => {})
  const received = inbox(member)
  member.queue.consume({concurrency: 2}, handle)
  member.leader.campaign(() => {})
  member.registry.announce(() => figures(member.id))
  const expectToWork = async (round: string) => {
    await vi.waitFor(() => member.ping(), {timeout: 30_000})
    await member.queue.enqueue(job(round))
    await member.locks.withLock('a', () => member.cache.set('round', round, 60_000))
    expect(await member.cache.get('round')).toBe(round)
    await expect.poll(() => handle).toHaveBeenCalledWith(job(round))
    await expect.poll(() => member.queue.statusOf([job(round)])).toEqual(['absent'])
    // Pub/sub may lose a message while its connection is being made again.
    const publish = () => {
      member.pubsub.publish({type: round}, member.id)
      return received
    }
    await expect.poll(publish).toContainEqual({type: round})
    await expect.poll(() => member.leader.isLeader).toBe(true)
    await expect.poll(() => member.registry.list()).toHaveLength(1)
  }
  const expectToRefuse = async () => {
    await expect(member.ping()).rejects.toMatchObject({refusal: 'unavailable'})
    await expect(member.queue.enqueue(job('refused'))).rejects.toThrow('Redis is unavailable')
    await expect.poll(() => member.leader.isLeader).toBe(false)
  }
  return {member, expectToWork, expectToRefuse}
}

describeWith('redis-server', 'the connection to Redis', () => {
  test('boots without Redis, and works on by itself each time Redis comes back empty', async () => {
    const redis = await ownRedis()
    await redis.halt()
    const {expectToWork, expectToRefuse} = await busyProcess(redisVariables(redis.port))
    for (const round of ['first', 'second']) {
      await expectToRefuse()
      await redis.start()
      await expectToWork(round)
      await redis.halt()
    }
  })

  test("Bull's first script may share a pipeline with an earlier command", async () => {
    const settings = readSettings(redisVariables((await ownRedis()).port)).transports.redis
    const connection = new Connection(settings, createLogger({level: 'silent', format: 'text'}))
    onTestFinished(() => connection.close())
    await connection.settle()
    const bull = openBull(connection, settings)
    expect(await Promise.all([connection.client.ping(), bull.moveToActive()])).toEqual(['PONG', null])
  })

  test('gives up half-open sockets and makes new ones', async () => {
    const proxy = await startProxy((await ownRedis()).port)
    onTestFinished(() => proxy.close())
    const variables = {...redisVariables(proxy.port), QUEUE_BULL_REDIS_TIMEOUT_THRESHOLD: '500'}
    const {expectToWork, expectToRefuse} = await busyProcess(variables)
    await expectToWork('before')
    proxy.freeze()
    await expectToRefuse()
    proxy.thaw()
    await expectToWork('after')
  })

  test('follows its address to a new primary, and is not ready on a replica', async () => {
    const [old, successor] = [await ownRedis(), await ownRedis()]
    const proxy = await startProxy(old.port)
    onTestFinished(() => proxy.close())
    const {expectToWork, expectToRefuse} = await busyProcess(redisVariables(proxy.port))
    await expectToWork('before')
    // It follows nobody who is there, so no message reaches it from the successor.
    await tell(old, 'REPLICAOF', '127.0.0.1', await freePort())
    await expectToRefuse()
    proxy.retarget(successor.port)
    await expectToWork('after')
  })

  test('sends its scripts again, and is not ready while Redis is full', async () => {
    const redis = await ownRedis()
    const {member, expectToWork} = await busyProcess(redisVariables(redis.port))
    await tell(redis, 'CONFIG', 'SET', 'maxmemory', 1)
    await expect(member.ping()).rejects.toThrow('OOM')
    await expect(member.queue.enqueue(job('refused'))).rejects.toThrow('Redis is unavailable')
    await tell(redis, 'CONFIG', 'SET', 'maxmemory', 0)
    await expectToWork('with room')
    await tell(redis, 'SCRIPT', 'FLUSH')
    await expectToWork('flushed')
  })

  test('refuses a database or an ACL that can never work', async () => {
    const redis = await ownRedis()
    const as = async (name: string, rules: string, more = {}) => {
      await tell(redis, 'ACL', 'SETUSER', name, 'on', '>word', '+@all', 'resetchannels', ...rules.split(' '))
      const user = {QUEUE_BULL_REDIS_USERNAME: name, QUEUE_BULL_REDIS_PASSWORD: 'word'}
      return joinWith({...redisVariables(redis.port), ...user, ...more})
    }
    const refusal = (text: string) => ({refusal: 'usage', message: expect.stringContaining(text)})
    await expect(as('far', '~* &*', {QUEUE_BULL_REDIS_DB: '16'})).rejects.toMatchObject(refusal('REDIS_DB is 16'))
    await expect(as('deaf', '~* &other:*')).rejects.toMatchObject(refusal('all channels'))
    await expect(as('mute', '~* &* -publish')).rejects.toMatchObject(refusal('all channels'))
    await expect(as('fenced', '~other:* &*')).rejects.toMatchObject(refusal('the keys that start with'))
    expect(await tell(redis, 'KEYS', '*:leader')).toEqual([])
    await (await as('cacher', '~*', {EXECUTIONS_MODE: 'regular', N8N_TRANSPORT_CACHE: 'redis'})).ping()
  })

  test('never falls back on database 0 when Redis arrives after the boot', async () => {
    const redis = await ownRedis()
    await redis.halt()
    const {expectToRefuse} = await busyProcess({...redisVariables(redis.port), QUEUE_BULL_REDIS_DB: '16'})
    await redis.start()
    await expect.poll(() => tell(redis, 'INFO', 'commandstats')).toMatch(/cmdstat_select:calls=([4-9]|\d\d)/)
    await expectToRefuse()
    expect(await tell(redis, 'DBSIZE')).toBe(0)
  })

  test('logs in with a password, and is not ready with a wrong one', async () => {
    const {port} = await ownRedis(['--requirepass', 'right'])
    const withPassword = (password: string) =>
      busyProcess({...redisVariables(port), QUEUE_BULL_REDIS_PASSWORD: password})
    await (await withPassword('wrong')).expectToRefuse()
    await (await withPassword('right')).expectToWork('a')
  })

  test('works with a Redis cluster', async () => {
    const bus = `${await freePort()}`
    const {port} = await ownRedis([
      '--cluster-enabled',
      'yes',
      '--cluster-port',
      bus,
      '--cluster-announce-ip',
      '127.0.0.1',
    ])
    await tell({port}, 'CLUSTER', 'ADDSLOTSRANGE', 0, 16_383)
    const {expectToWork} = await busyProcess({
      ...redisVariables(port),
      QUEUE_BULL_REDIS_CLUSTER_NODES: `127.0.0.1:${port}`,
    })
    await expectToWork('a')
    await tell({port}, 'SCRIPT', 'FLUSH')
    await expectToWork('flushed')
  })
})
