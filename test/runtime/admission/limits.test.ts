import {afterAll, beforeAll, expect, test} from 'vitest'
import {LocalInstance} from '../../helpers/in-process.js'
import {nodes, startMock} from '../../helpers/instance.js'

const {hook, set, fail, pause, sleep, called, sub, node} = nodes
let instance: LocalInstance
let mock: Awaited<ReturnType<typeof startMock>>
beforeAll(async () => {
  const limits = {N8N_CONCURRENCY_PRODUCTION_LIMIT: '1', N8N_CONCURRENCY_EVALUATION_LIMIT: '1', BATON_MAX_BACKLOG: '5'}
  ;[instance, mock] = await Promise.all([LocalInstance.open(limits), startMock()])
})
afterAll(() => Promise.all([instance.remove(), mock.close()]))

test('production runs take turns in order, while evaluation and manual runs have lanes of their own', async () => {
  const release = mock.hold('turn')
  const production = await instance.deploy([hook('onReceived'), mock.node('turn', {n: '={{ $json.body.n }}'})])
  const trial = await instance.create([node('Start', 'manualTrigger', 1), mock.node('turn', {n: '={{ $json.n }}'})])
  for (const n of ['a', 'b', 'c']) expect((await production.call({n})).status).toBe(200)
  for (const mode of ['evaluation', 'evaluation', 'manual', 'manual']) {
    await instance.must('POST', `/workflows/${trial.id}/run`, {mode, input: {n: mode}})
  }
  const order = () => mock.hits('turn').map(({query}) => query.n)
  await mock.reached('turn', 4)
  expect(order().sort()).toEqual(['a', 'evaluation', 'manual', 'manual'])
  expect([(await production.executions('new')).length, (await trial.executions('new')).length]).toEqual([2, 1])
  release()
  await Promise.all([production.reach('success', 3), trial.reach('success', 4)])
  expect(order().filter((n) => n.length === 1)).toEqual(['a', 'b', 'c'])
})

test('the one slot is given back on every way out, and an awaited child needs none', async () => {
  const child = await instance.deploy([called(), set('{free: true}')])
  const probe = await instance.deploy([hook(), sub(child.id)])
  const ways = [
    ['error', fail()],
    ['waiting', pause()],
    ['canceled', sleep(30), {executionTimeout: 1}],
    ['running', sleep(30)],
  ]
  for (const [status, last, settings] of ways) {
    const workflow = await instance.deploy([hook('onReceived'), last], settings)
    await workflow.call()
    if (settings) await instance.passTimeUntil(async () => (await workflow.executions(status)).length)
    const [{id}] = await workflow.reach(status)
    if (status === 'running') await instance.must('POST', `/executions/${id}/stop`)
    expect((await probe.call()).body).toEqual({free: true})
  }
})

test('past the backlog limit a call gets 503, until one request has canceled the backlog', async () => {
  const workflow = await instance.deploy([hook('onReceived'), sleep(30)])
  const refusal = await instance.passTimeUntil(async () => {
    const answer = await workflow.call()
    return answer.status === 503 && answer
  })
  expect(refusal.headers.get('retry-after')).toBe('5')
  await instance.must('POST', '/executions/stop', {workflowId: workflow.id, status: ['queued', 'running']})
  expect(await workflow.executions('new,running')).toEqual([])
  instance.clock.advance(1000)
  await expect.poll(async () => (await workflow.call()).status).toBe(200)
})
