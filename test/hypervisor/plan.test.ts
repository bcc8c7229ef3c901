import {expect, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {planChildren} from '../../src/lib/hypervisor/plan.js'

const plan = (variables: Record<string, string>, shape = {}) =>
  planChildren(readSettings(variables), {mains: 1, workers: 1, webhooks: 1, concurrency: 10, ...shape})

test('children get queue mode, their role, and ipc wherever the operator chose nothing', () => {
  const [, webhook, worker] = plan({EXECUTIONS_MODE: 'regular', N8N_TRANSPORT_CACHE: 'redis'})
  expect(worker?.variables).toMatchObject({
    EXECUTIONS_MODE: 'queue',
    N8N_HYPERVISOR_MODE: '1',
    N8N_HYPERVISOR_ROLE: 'worker',
    N8N_TRANSPORT_QUEUE: 'ipc',
    N8N_TRANSPORT_CACHE: 'redis',
  })
  expect(readSettings(webhook?.variables).http).toMatchObject({port: 5679, publicUrl: 'http://localhost:5678'})
})

test.each([
  ['', '200'],
  ['500', '200'],
  ['100', '100'],
])("a sandbox limit of '%s' MB becomes %s under a worker's limit of 200", (given, expected) => {
  const variables = {N8N_RUNNERS_MAX_OLD_SPACE_SIZE: given, N8N_HYPERVISOR_OOM_DEMO_HEAP_MB_WORKER: '999'}
  const [main, , worker] = plan(variables, {workerHeapMb: 200})
  expect(worker).toMatchObject({heapMb: 200, variables: {N8N_RUNNERS_MAX_OLD_SPACE_SIZE: expected}})
  expect(main).toMatchObject({heapMb: undefined, variables: {N8N_RUNNERS_MAX_OLD_SPACE_SIZE: given}})
})

test('a setting that no child could run with is refused by name', () => {
  expect(() => plan({N8N_TRANSPORT_QUEUE: 'memory'})).toThrow('N8N_TRANSPORT_QUEUE')
  expect(() => plan({N8N_PORT: '65535'})).toThrow('N8N_PORT')
})
