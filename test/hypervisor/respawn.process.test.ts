import {expect, test} from 'vitest'
import {RESPAWN_POLICY, Replica} from '../../src/lib/hypervisor/replica.js'
import {launchCluster, startCluster} from './cluster.js'

test('a worker is replaced, with its heap limit, and the cause of each end is named', async () => {
  const {call, child, logs} = await startCluster({shape: {workerHeapMb: 48}})
  const first = await call('/job')
  expect(first.heapLimitMb).toBeLessThan(300)

  expect(await call('/job?act=hog')).toMatchObject({pid: first.pid, cause: 'ran out of heap memory (limit 48 MB)'})
  await logs(`The worker with pid ${first.pid} ran out of heap memory`)
  expect(await call('/job?act=crash')).toMatchObject({cause: 'crashed with exit code 7'})
  const third = await call<{pid: number}>('/job')
  expect(third).toMatchObject({role: 'worker', heapLimitMb: first.heapLimitMb})

  process.kill(third.pid, 'SIGKILL')
  const {lastExit} = await child(({respawns}) => respawns === 3)
  expect(lastExit).toMatchObject({pid: third.pid, cause: expect.stringContaining('killed by SIGKILL')})
})

test('only the first boot of the first main is given the workflows', async () => {
  const {call} = await startCluster({shape: {workflows: 'examples', workers: 0}})
  const first = await call<{pid: number; argument: object}>('/self')
  expect(first.argument).toEqual({concurrency: 10, workflows: 'examples'})
  process.kill(first.pid, 'SIGKILL')
  await expect.poll(async () => (await call('/self')).argument).toEqual({concurrency: 10})
})

test('a child is killed on request and reported as it was, and no other process is', async () => {
  const {call, child, primary} = await startCluster()
  expect(await call(`/kill?pid=${primary.pid}&signal=SIGKILL`)).toBeNull()
  const lost = call('/job?act=block')
  const {pid} = await child(({role}) => role === 'worker')
  expect(await call(`/kill?pid=${pid}&signal=SIGKILL`)).toMatchObject({pid, role: 'worker', respawns: 0})
  expect(await lost).toMatchObject({pid, cause: 'was killed by SIGKILL on request'})
})

test.each([1, 2])(
  "a child's exit code %i in the first boot becomes the primary's, with no second try",
  async (code) => {
    const {exitCode, log} = await launchCluster({}, {}, code)
    expect(await exitCode).toBe(code)
    expect(log()).toBe('')
  },
)

test('the primary backs off, then drains and fails, when a child can no longer boot', async () => {
  const {call, failBoots, exitCode, log} = await startCluster({respawn: {firstDelayMs: 10, maxFailedBoots: 3}})
  failBoots(2)
  await call('/job?act=crash')
  expect(await exitCode).toBe(1)
  expect(log()).toMatch(/another\..*another in 10 ms.*another in 20 ms.*gives up.*main pid=\d+\] has drained/s)
})

test('the delay grows while children end early, and starts afresh after one that lasted', () => {
  const replica = new Replica({role: 'worker', variables: {}, argument: {concurrency: 1}}, RESPAWN_POLICY)
  const delays = Array.from({length: 10}, () => replica.noteLoss({readyAt: 0}, 1))
  expect(delays).toEqual([0, 100, 200, 400, 800, 1600, 3200, 5000, 5000, 5000])
  expect(replica.noteLoss({readyAt: 0}, 60_000)).toBe(0)
})

test('a frozen leader loses the lead, takes no connections, and is replaced later', async () => {
  const {child, logs} = await startCluster({shape: {mains: 2, workers: 0}, maxSilenceMs: 5000})
  const frozen = await child(({leader}) => leader)
  process.kill(frozen.pid, 'SIGSTOP')
  await child(({leader, pid}) => leader && pid !== frozen.pid)
  expect(await child(({pid}) => pid === frozen.pid)).toMatchObject({leader: false})
  await logs(`pid ${frozen.pid} was killed after 5 s without a heartbeat`)
  await child(({respawns, ready}) => respawns === 1 && ready)
})
