import {statSync} from 'node:fs'
import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, chain, nodes, outputOf} from '../../helpers/instance.js'

const {hook, set, fail, link, pause} = nodes

test('pruning returns the space of surplus successes, and spares failures, waits and the versions they need', async () => {
  const instance = await LocalInstance.open()
  onTestFinished(() => instance.remove())
  const start = hook()
  const waiting = await instance.deploy([start, link(), pause(), set('{version: 1}')])
  const failing = await instance.deploy([hook(), fail()])
  const flood = await instance.deploy([hook(), set('{}')])
  await Promise.all([waiting.call(), failing.call()])
  for (const version of [2, 3]) {
    const route = `/workflows/${waiting.id}?publishIfActive=${version === 3}`
    await instance.must('PUT', route, chain([start, set(`{version: ${version}}`)]))
  }
  for (let count = 0; count < 30; count++) await flood.call({text: 'x'.repeat(100_000)})
  const sizeOf = (name: string) => statSync(join(instance.home, name), {throwIfNoEntry: false})?.size ?? 0
  const size = () => sizeOf('baton.sqlite') + sizeOf('baton.sqlite-wal')
  // Closing empties the log, which must not count as space that pruning returned.
  await instance.halt()
  const before = size()

  Object.assign(instance.env, {
    EXECUTIONS_DATA_PRUNE_MAX_COUNT: '2',
    EXECUTIONS_DATA_HARD_DELETE_BUFFER: '0',
    N8N_WORKFLOW_HISTORY_PRUNE_TIME: '0.000001',
  })
  instance.clock.advance(1000)
  await instance.boot()
  await expect.poll(async () => (await flood.executions()).length).toBe(2)
  await expect.poll(async () => (await instance.must('GET', `/workflows/${waiting.id}/history`)).data.length).toBe(2)
  expect(await failing.executions()).toHaveLength(1)
  await call(outputOf((await waiting.reach('waiting'))[0], 'Link')[0].url)
  expect(outputOf((await waiting.reach('success'))[0], 'Set')).toEqual([{version: 1}])
  const sizeAfterARound = () => {
    instance.clock.advance(5000)
    return size()
  }
  await expect.poll(sizeAfterARound).toBeLessThan(before / 3)
})
