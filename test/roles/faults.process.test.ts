import {once} from 'node:events'
import {createServer} from 'node:net'
import {join} from 'node:path'
import {setTimeout as delay} from 'node:timers/promises'
import Sqlite from 'better-sqlite3'
import {afterAll, beforeAll, describe, test} from 'vitest'
import {Instance, nodes, outputOf, startMock, until} from '../helpers/instance.js'

const {hook, set, split, node, onError} = nodes
const mock = await startMock()
afterAll(() => mock.close())

const holderOf = (id: string, cluster: Instance) =>
  until(async () => (await cluster.children('worker')).find(({executions}) => executions.includes(id)))

// The two clusters are tested side by side, and the tests of each take turns.
describe.concurrent('when processes end', () => {
  let instance: Instance
  beforeAll(async () => {
    const args = ['hypervisor', '--concurrency', '1', '--worker-heap-mb', '64']
    instance = await Instance.start(args, {NODES_EXCLUDE: '[]'})
    return () => instance.remove()
  })
  const untilWhole = () => until(async () => (await instance.children()).filter(({ready}) => ready).length === 4)

  test.sequential('after kill -9 of a busy worker its caller gets 500, the other goes on, and a replacement takes jobs', async ({
    expect,
  }) => {
    const handler = await instance.deploy([onError()])
    const workflow = await instance.deploy([hook(), mock.node('work'), set('{done: true}')], {
      errorWorkflow: handler.id,
    })
    const release = mock.hold('work')
    const doomed = workflow.call()
    const [{query}] = await mock.reached('work')
    const spared = workflow.call()
    await mock.reached('work', 2)
    const victim = await holderOf(query.execution, instance)
    process.kill(victim.pid, 'SIGKILL')

    expect((await doomed).status).toBe(500)
    const [crashed] = await workflow.reach('crashed')
    expect([crashed.id, crashed.data.resultData.error.message]).toEqual([
      query.execution,
      expect.stringMatching(/SIGKILL/),
    ])
    expect(outputOf((await handler.reach('success'))[0], 'On error')[0].execution.lastNodeExecuted).toBe('work')
    // The survivor's one slot is still taken, so this job can only go to the replacement.
    const later = workflow.call()
    const third = (await mock.reached('work', 3))[2]
    expect(await holderOf(third.query.execution, instance)).toMatchObject({respawns: 1, lastExit: {pid: victim.pid}})
    release()
    expect([(await spared).body, (await later).body]).toEqual([{done: true}, {done: true}])
    expect(mock.hits('work')).toHaveLength(3)
  })

  test.sequential("a worker's own heap runs out at its limit, and so does each replacement's", async ({expect}) => {
    const square = {name: 'Square', type: 'n8n-nodes-base.splitOut', typeVersion: 1}
    const hog = await instance.deploy([
      hook(),
      node('Keep', 'splitOut', 1, {
        fieldToSplitOut: 'body.a',
        include: 'selectedOtherFields',
        fieldsToInclude: 'body.b',
      }),
      {...square, parameters: {fieldToSplitOut: 'body.b', options: {disableDotNotation: true}}},
    ])
    const numbers = Array.from({length: 1500}, (_, n) => n)
    // With two places, the third to die is a replacement.
    for (const round of [1, 2, 3]) {
      await untilWhole()
      expect((await hog.call({a: numbers, b: numbers})).status).toBe(500)
      const {error} = (await hog.reach('crashed', round)).at(-1).data.resultData
      expect(error.message).toContain('ran out of heap memory (limit 64 MB)')
    }
    const small = await instance.deploy([hook(), split('body.list')])
    expect((await small.call({list: [{n: 1}]})).body).toEqual({n: 1})
  })

  test.sequential('what a finished node noted in static data outlives its worker, and the node does not run again', async ({
    expect,
  }) => {
    await untilWhole()
    const count = nodes.code(`const data = $getWorkflowStaticData('global'); return {n: (data.n = (data.n ?? 0) + 1)}`)
    const linger = node('Linger', 'code', 2, {
      jsCode: `if ($execution.id === $('Id').first().json.id) await new Promise((done) => setTimeout(done, 50_000)); return items`,
    })
    const workflow = await instance.deploy([hook('onReceived'), set('{id: $execution.id}', 'Id'), count, linger])
    const noted = async () => (await instance.must('GET', `/workflows/${workflow.id}`)).staticData
    await workflow.call()
    await expect.poll(noted).toEqual({global: {n: 1}})
    const [{id}] = await workflow.reach('running')
    process.kill((await holderOf(id, instance)).pid, 'SIGKILL')
    await workflow.reach('crashed')
    const retry = await instance.must('POST', `/executions/${id}/retry`, {})
    expect([outputOf(retry, 'Linger'), await noted()]).toEqual([[{n: 1}], {global: {n: 1}}])
  })

  test.sequential('a node whose static data is being committed when time runs out is not run again by a retry', async ({
    expect,
    onTestFinished,
  }) => {
    const instance = await Instance.start()
    onTestFinished(() => instance.remove())
    const jsCode = `const data = $getWorkflowStaticData('global'); await new Promise((done) => setTimeout(done, 1000))
    return {n: (data.n = (data.n ?? 0) + 1)}`
    const workflow = await instance.deploy([hook('onReceived'), nodes.code(jsCode), set('$json')], {
      executionTimeout: 2,
    })
    await workflow.call()
    // The lock keeps the node's commit waiting until the time limit has passed.
    const operator = new Sqlite(join(instance.home, 'baton.sqlite')).exec('BEGIN IMMEDIATE')
    await delay(2200)
    operator.close()
    const [{id}] = await workflow.reach('canceled')
    expect(outputOf(await instance.must('POST', `/executions/${id}/retry`, {}), 'Set')).toEqual([{n: 1}])
  })

  test.sequential('a command ends with the worker that started it', async ({expect}) => {
    await untilWhole()
    const server = createServer().listen(0, '127.0.0.1')
    await once(server, 'listening')
    const command = `${process.execPath} -e "net.connect(${server.address().port}, '127.0.0.1')"; true`
    const workflow = await instance.deploy([hook('onReceived'), node('Run', 'executeCommand', 1, {command})])
    const [[socket]] = await Promise.all([once(server, 'connection'), workflow.call()])
    process.kill((await holderOf((await workflow.reach('running'))[0].id, instance)).pid, 'SIGKILL')
    await expect.poll(() => socket.resume().readableEnded).toBe(true)
    server.close()
  })

  test.sequential('SIGHUP replaces every child with no failed request', async ({expect, signal}) => {
    await untilWhole()
    const workflow = await instance.deploy([hook(), set('{}')])
    const before = (await instance.children()).map(({pid}) => pid)
    process.kill(instance.processes[0].pid, 'SIGHUP')
    const statuses = new Set()
    for (; !instance.log.includes('All children have been replaced'); await delay(25, undefined, {signal})) {
      statuses.add((await workflow.call().catch((error) => ({status: error}))).status)
    }
    expect([...statuses]).toEqual([200])
    expect((await instance.children()).filter(({pid}) => before.includes(pid))).toEqual([])
  })
})

describe.concurrent('when a worker falls silent', () => {
  let instance: Instance
  beforeAll(async () => {
    // Stands for a long parse: for longer than both time limits, no callback runs.
    const hold = `process.on('SIGUSR2', () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 13_000))`
    const env = {BATON_OWNER_TIMEOUT: '5', NODE_OPTIONS: `--import=data:text/javascript;base64,${btoa(hold)}`}
    instance = await Instance.start(['hypervisor', '--mains', '1', '--workers', '1'], env)
    return () => instance.remove()
  })

  test.sequential('a worker whose event loop is held up is neither taken for lost nor replaced', async ({expect}) => {
    const workflow = await instance.deploy([hook(), mock.node('busy')])
    const release = mock.hold('busy')
    const answer = workflow.call()
    const {pid} = await holderOf((await mock.reached('busy'))[0].query.execution, instance)
    process.kill(pid, 'SIGUSR2')
    release()
    expect((await answer).status).toBe(200)
    expect(await instance.children('worker')).toMatchObject([{pid}])
  })

  test.sequential('a worker that was frozen and has lost its claim makes no further call', async ({expect}) => {
    const workflow = await instance.deploy([hook(), mock.node('first'), mock.node('second')])
    const release = mock.hold('first')
    const answer = workflow.call()
    const [{query}] = await mock.reached('first')
    const {pid} = await holderOf(query.execution, instance)
    process.kill(pid, 'SIGSTOP')
    release()
    expect((await answer).status).toBe(500)
    process.kill(pid, 'SIGCONT')
    await until(async () => (await instance.children('worker')).every(({executions}) => executions.length === 0))
    expect([(await workflow.executions())[0].status, mock.hits('second')]).toEqual(['crashed', []])
  })
})
