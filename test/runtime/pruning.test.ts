import {statSync} from 'node:fs'
import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {call, chain, Instance, nodes, outputOf} from '../support/instance.js'

const {hook, set, fail, link, pause} = nodes

test('pruning returns the space of surplus successes, and spares failures, waits and the versions they need', async () => {
  const instance = await Instance.start()
  onTestFinished(() => instance.remove())
  const start = hook()
  const waiting = await instance.deploy([start, link(), pause(), set('{version: 1}')])
  const failing = await instance.deploy([hook(), fail()])
  const flood = await instance.deploy([hook(), set('{}')])
  await Promise.all([waiting.call(), failing.call()])
  for (const version of [2, 3]) {
    await instance.must('PUT', `/workflows/${waiting.id}`, chain([start, set(`{version: ${version}}`)]))
  }
  for (let count = 0; count < 30; count++) await flood.call({text: 'x'.repeat(100_000)})
  const size = () =>
    ['', '-wal'].reduce((sum, end) => sum + statSync(join(instance.home, `baton.sqlite${end}`)).size, 0)
  const before = size()
  await instance.halt('SIGKILL')

  await instance.launch(['start'], {
    EXECUTIONS_DATA_PRUNE_MAX_COUNT: '2',
    EXECUTIONS_DATA_HARD_DELETE_BUFFER: '0',
    N8N_WORKFLOW_HISTORY_PRUNE_TIME: '0.000001',
  })
  await expect.poll(async () => (await flood.executions()).length).toBe(2)
  await expect.poll(async () => (await instance.must('GET', `/workflows/${waiting.id}/history`)).data.length).toBe(2)
  expect(await failing.executions()).toHaveLength(1)
  await call(outputOf((await waiting.reach('waiting'))[0], 'Link')[0].url)
  expect(outputOf((await waiting.reach('success'))[0], 'Set')).toEqual([{version: 1}])
  await expect.poll(size).toBeLessThan(before / 3)
})
