import {expect, onTestFinished, test} from 'vitest'
import {describeWith, freePort, startRedis} from '../helpers/services.js'
import {isRunning, startCluster} from './cluster.js'

test('on Ctrl-C held callers are answered, and workers drain after the mains', async () => {
  const {call, child, primary, exitCode, log} = await startCluster()
  const held = call('/job?act=dawdle')
  await child(({executions}) => executions.length)
  process.kill(-Number(primary.pid), 'SIGINT')
  expect(await held).toMatchObject({role: 'worker'})
  expect(await exitCode).toBe(0)
  expect(log()).toMatch(/\[main pid=\d+\] has drained.*\[worker pid=\d+\] drains/s)
})

test('a child that does not drain is killed at the deadline', async () => {
  const {call, primary, exitCode, logs, log} = await startCluster({shape: {workers: 0}, drainDeadlineMs: 200})
  const dropped = expect(call('/block')).rejects.toThrow('socket hang up')
  await logs('blocks')
  primary.kill('SIGTERM')
  expect(await exitCode).toBe(1)
  expect(log()).toContain('was killed because it did not drain in time')
  await dropped
})

test('SIGHUP replaces every child with no failed request, and keeps the old ones if a new one cannot boot', async () => {
  const {call, children, primary, log, logs, failBoots} = await startCluster()
  const pids = async () => (await children()).map(({pid}) => pid)
  const before = await pids()
  primary.kill('SIGHUP')
  while (!log().includes('have been replaced')) await Promise.all([call('/job'), call('/job')])
  const after = await pids()
  expect(new Set([...before, ...after]).size).toBe(4)
  expect(await children()).toMatchObject([{respawns: 1, leader: true}, {respawns: 1}])

  failBoots(2)
  primary.kill('SIGHUP')
  await logs('the remaining children stay')
  expect(await pids()).toEqual(after)
})

test('no child outlives a killed primary, not even a blocked one', async () => {
  const {call, children, primary, logs} = await startCluster()
  const pids = (await children()).map(({pid}) => pid)
  call('/job?act=block').catch(() => {})
  await logs('blocks')
  expect(pids.filter(isRunning)).toHaveLength(2)
  primary.kill('SIGKILL')
  await expect.poll(() => pids.filter(isRunning)).toEqual([])
})

test('webhook processes listen on the port after that of the mains', async () => {
  const webhookPort = await freePort()
  const {call} = await startCluster({shape: {mains: 0, webhooks: 1}}, {N8N_PORT: `${webhookPort - 1}`})
  expect(await call('/self', webhookPort)).toMatchObject({role: 'webhook'})
  expect(await call('/job', webhookPort)).toMatchObject({role: 'worker'})
})

describeWith('redis-server', 'a mixed combination of transports', () => {
  test('jobs and the registry go through Redis, while replies and exits go through the primary', async () => {
    const redis = await startRedis()
    onTestFinished(() => redis.remove())
    const mixed = {...redis.env, N8N_TRANSPORT_QUEUE: 'redis', N8N_TRANSPORT_INSTANCE_REGISTRY: 'redis'}
    const {call, primary, exitCode} = await startCluster({}, mixed)
    expect(await call('/job')).toMatchObject({kinds: {queue: 'redis', registry: 'redis', pubsub: 'ipc'}})
    expect(await call('/job?act=crash')).toMatchObject({cause: 'crashed with exit code 7'})
    await call('/job')
    primary.kill('SIGTERM')
    expect(await exitCode).toBe(0)
  })
})
