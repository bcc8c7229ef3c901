import {afterAll, expect, onTestFinished, test} from 'vitest'
import {defineNode} from '../../../src/lib/nodes/define-node.js'
import {effectsOf} from '../../../src/lib/store/queries/effects.js'
import {deferred} from '../../../src/lib/support/async.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {chain, nodes, startMock, until} from '../../helpers/instance.js'

const [instance, mock] = await Promise.all([LocalInstance.open(), startMock()])
afterAll(() => instance.remove().then(mock.close))

const {hook, set, split, code, node, called, sub, pause} = nodes
const each = (...values: string[]) => [hook('onReceived'), set(`{to: ${JSON.stringify(values)}}`), split('to')]
const post = (url: string) => node('Post', 'httpRequest', 4.2, {method: 'POST', url})

async function effects(id: string) {
  const rows = await instance.running.core.database.read(() => effectsOf(id))
  return rows.map(({place, kind, label, result}) => [place, kind, label, result !== null]).sort()
}

test('a call is committed as begun before it is made, and its result is kept until its node is saved', async () => {
  const request = post(`=${mock.url}/{{ $json.to }}?secret=1`)
  const workflow = await instance.deploy([...each('quick', 'slow'), request, mock.node('next')])
  const [releaseSlow, releaseNext] = [mock.hold('slow'), mock.hold('next')]
  await workflow.call()
  await mock.reached('slow')
  const [{id}] = await workflow.executions()
  await expect
    .poll(() => effects(id))
    .toEqual([
      ['Post:0:0', 'unrepeatable', `POST ${mock.url}/…`, true],
      ['Post:0:1', 'unrepeatable', `POST ${mock.url}/…`, false],
    ])

  releaseSlow()
  await mock.reached('next')
  expect(await effects(id)).toEqual([0, 1].map((item) => [`next:0:${item}`, 'repeatable', `GET ${mock.url}/…`, false]))
  releaseNext()
  await workflow.reach('success')
  expect(await effects(id)).toEqual([])
})

test('a node that fails keeps its results sealed, until its execution is deleted', async () => {
  const jsCode = `await helpers.httpRequest({method: 'POST', url: '${mock.url}/paid?token=swordfish'}); throw new Error('boom')`
  const workflow = await instance.deploy([hook(), code(jsCode)])
  await workflow.call()
  const [{id}] = await workflow.reach('error')
  expect(await effects(id)).toEqual([['Code:0:0', 'unrepeatable', `POST ${mock.url}/…`, true]])
  expect(JSON.stringify(await instance.running.core.database.read(() => effectsOf(id)))).not.toContain('swordfish')
  await instance.must('DELETE', `/executions/${id}`)
  expect(await effects(id)).toEqual([])
})

test("a row holds neither a URL's path nor headers that the workflow has not asked for", async () => {
  const workflow = await instance.deploy([...each('swordfish', 'held'), post(`=${mock.url}/{{ $json.to }}`)])
  const release = mock.hold('held')
  await workflow.call()
  await mock.reached('held')
  const [{id}] = await workflow.executions()
  const read = () => instance.running.core.database.read(() => effectsOf(id))
  await until(async () => (await read()).some(({result}) => result))
  const rows = JSON.stringify(await read())
  release()
  expect(rows).toContain(`POST ${mock.url}/`)
  expect(rows).not.toMatch(/swordfish|content-type/)
})

test("a label holds no credential's secret", async () => {
  const credential = await instance.credential('httpBearerAuth', {token: '127.0.0.1'})
  const request = post(`${mock.url}/masked`)
  Object.assign(request.parameters, {authentication: 'genericCredentialType', genericAuthType: 'httpBearerAuth'})
  const workflow = await instance.deploy([hook('onReceived'), {...request, ...credential}])
  const release = mock.hold('masked')
  await workflow.call()
  await mock.reached('masked')
  const [{id}] = await workflow.executions()
  const labels = JSON.stringify(await effects(id))
  release()
  expect(labels).toContain('POST http://')
  expect(labels).not.toContain('127.0.0.1')
})

test("children's results are effects of the node that awaits them", async () => {
  const child = await instance.deploy([called(), pause()])
  const parent = await instance.deploy([...each('a', 'b'), sub(child.id, {mode: 'each'})])
  await parent.call()
  const [[first, second], [{id}]] = [await child.reach('waiting', 2), await parent.reach('waiting')]
  await instance.must('POST', `/executions/${first.id}/resume`, {})
  expect(await until(async () => (await effects(id))[0])).toEqual(['Sub:0:0', 'child', null, true])
  await instance.must('POST', `/executions/${second.id}/resume`, {})
  await parent.reach('success')
  expect([await effects(id), (await child.executions()).length]).toEqual([[], 2])
})

test('a root that called out before its sub-node ran is not run again over a conflict in static data', async () => {
  const bothHaveRead = deferred()
  let [calls, reads] = [0, 0]
  const root = defineNode({
    type: 'test.root',
    versions: [1],
    async run({effects, subNodes, host, items}) {
      await effects.perform(0, {label: 'Paying', isRepeatable: false}, async () => ++calls)
      await subNodes.run({node: 'Helper', kind: 'ai_tool', items: [{json: {}}]})
      Object.assign(await host.staticData(), {last: host.execution.id})
      if (++reads === 2) bothHaveRead.resolve()
      await bothHaveRead.promise
      return {outputs: [items]}
    },
  })
  const catalogue = (usual) => ({load: async (type) => (type === 'test.root' ? root : usual.load(type))})
  const own = await LocalInstance.open({}, {catalogue})
  onTestFinished(() => own.remove())
  const definition = chain([called(), {...node('Root', '', 1), type: 'test.root'}])
  definition.nodes.push({position: [0, 0], ...node('Helper', 'noOp', 1)})
  definition.connections.Helper = {ai_tool: [[{node: 'Root', type: 'ai_tool', index: 0}]]}
  const {id} = await own.must('POST', '/workflows', definition)
  await own.must('POST', `/workflows/${id}/publish`)
  const {executions} = await own.running.operator()
  const runToEnd = async () => {
    const admitted = await executions.run(id, {mode: 'production'})
    await executions.untilAtRest(admitted.id)
    return (await executions.find(admitted.id)).status
  }
  expect([await Promise.all([runToEnd(), runToEnd()]), calls]).toEqual([['success', 'success'], 2])
})
