import {expect, test} from 'vitest'
import {localStage} from '../../helpers/in-process.js'
import {chain, nodes, until} from '../../helpers/instance.js'

const {hook, set, pause, called, sub, node} = nodes
const {instance, mock, passTimeUntil} = await localStage()
const limit = (id: string, policy: object) => instance.must('PATCH', `/workflows/${id}/policy`, policy)
const queueOf = async (id: string) =>
  (await instance.must('GET', '/status')).queued.workflows.find(({workflowId}) => workflowId === id)
const orderAt = (label: string) => mock.hits(label).map(({query}) => Number(query.n))

async function flood(label: string, policy: object, count: number) {
  const workflow = await instance.deploy([hook('onReceived'), mock.node(label, {n: '={{ $json.body.n }}'})])
  await limit(workflow.id, policy)
  for (let n = 0; n < count; n++) expect((await workflow.call({n})).status).toBe(200)
  return workflow
}

test('runs beyond the concurrency stay queued and start in order, while other workflows go on', async () => {
  const release = mock.hold('narrow')
  const workflow = await flood('narrow', {concurrency: 1}, 4)
  await mock.reached('narrow')
  const other = await instance.deploy([hook(), set('{free: true}')])
  expect((await other.call()).body).toEqual({free: true})
  expect(await queueOf(workflow.id)).toMatchObject({count: 3, heldBy: 'concurrency', limit: 1})
  expect(orderAt('narrow')).toEqual([0])
  release()
  await workflow.reach('success', 4)
  expect(orderAt('narrow')).toEqual([0, 1, 2, 3])
})

test('a rate releases no more than its count in any period', async () => {
  const workflow = await flood('paced', {rate: '2/m'}, 5)
  await workflow.reach('success', 2)
  expect(await queueOf(workflow.id)).toMatchObject({count: 3, heldBy: 'rate', limit: '2/m'})
  await passTimeUntil(() => mock.hits('paced').length === 5, 5000)
  const starts = (await workflow.reach('success', 5)).map(({startedAt}) => Date.parse(startedAt))
  // A run starts a little after its release, and the clock may take a step in between.
  for (const at of [2, 3, 4]) expect(starts[at] - starts[at - 2]).toBeGreaterThan(50_000)
})

test.for([{concurrency: null}, {concurrency: 3}])('changing a limit to %o lets held runs go', async (change) => {
  const label = `freed${change.concurrency}`
  const release = mock.hold(label)
  const workflow = await flood(label, {concurrency: 1}, 3)
  await mock.reached(label)
  await limit(workflow.id, change)
  await passTimeUntil(() => mock.hits(label).length === 3)
  expect(await queueOf(workflow.id)).toBeUndefined()
  release()
  await workflow.reach('success', 3)
})

test('a run that waits as a row leaves its place, and passes the limit again when it is woken', async () => {
  const release = mock.hold('woken')
  const workflow = await instance.deploy([hook('onReceived'), pause(), mock.node('woken')])
  await limit(workflow.id, {concurrency: 1})
  await Promise.all([workflow.call(), workflow.call()])
  for (const {id} of await workflow.reach('waiting', 2)) await instance.must('POST', `/executions/${id}/resume`)
  await mock.reached('woken')
  expect(await queueOf(workflow.id)).toMatchObject({count: 1, heldBy: 'concurrency'})
  release()
  await workflow.reach('success', 2)
})

test('a sub-workflow obeys its own policy, while its parent keeps its caller', async () => {
  const release = mock.hold('child')
  const child = await instance.deploy([called(), mock.node('child', {n: '={{ $json.body.n }}'})])
  const parent = await instance.deploy([hook(), sub(child.id)])
  await limit(child.id, {concurrency: 1})
  const answers = Promise.all([1, 2, 3].map((n) => parent.call({n})))
  await mock.reached('child')
  await until(async () => (await queueOf(child.id))?.count === 2)
  expect([mock.hits('child').length, (await parent.executions('running')).length]).toEqual([1, 3])
  release()
  expect((await answers).map(({body}) => body.n)).toEqual(['1', '2', '3'])
})

test('a workflow that is limited to one run can call itself', async () => {
  const start = hook()
  const workflow = await instance.create([start])
  const descend = node('Descend', 'code', 2, {
    jsCode: 'const {depth = 0} = $input.first().json; return depth < 2 ? [{json: {depth: depth + 1}}] : []',
  })
  const definition = chain([start, descend, sub(workflow.id)])
  definition.nodes.push({...called(), position: [0, 200]})
  definition.connections.Called = definition.connections.Hook
  await instance.must('PUT', `/workflows/${workflow.id}`, definition)
  await instance.must('POST', `/workflows/${workflow.id}/publish`)
  await limit(workflow.id, {concurrency: 1})
  void workflow.call()
  expect(await workflow.reach('success', 3)).toHaveLength(3)
})
