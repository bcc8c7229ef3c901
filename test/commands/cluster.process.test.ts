import {get} from 'node:http'
import {text} from 'node:stream/consumers'
import {afterAll, describe, expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {Instance, nodes, startMock} from '../helpers/instance.js'
import {describeWith, startRedis} from '../helpers/services.js'
import {onTerminal} from '../helpers/terminal.js'
import {operatorOf} from './operator.js'

const [cluster, mock] = await Promise.all([
  Instance.start(['hypervisor', '--workers', '1'], {N8N_METRICS: 'true'}),
  startMock(),
])
afterAll(() => cluster.remove().then(mock.close))
const {ok, json, refuses} = operatorOf(cluster)

test('a killed worker shows in status --watch, and its execution continues from its checkpoint', async () => {
  const workflow = await cluster.deploy([
    nodes.hook('onReceived'),
    mock.node('before'),
    mock.node('work'),
    nodes.set('{done: true}'),
  ])
  const release = mock.hold('work')
  await workflow.call()
  const id = (await mock.reached('work'))[0].query.execution
  const [{pid}] = await cluster.children('worker')
  const watch = onTerminal(cluster, ['status', '--watch'])
  const kill = onTerminal(cluster, ['kill-child', '--execution', id])
  await watch.shows(new RegExp(`${pid} +worker +\\d+ MB +\\d+ MB +0 +${id} `))
  await kill.shows(`Send SIGKILL to worker ${pid}? It is running 1 execution (${id}). That work will be lost, unless`)
  kill.type('y\r')
  expect(await kill.exited).toBe(0)
  const [successor] = await cluster.children('worker')
  expect(kill.text).toContain(`Lost execution ${id} (crashed).\nReplaced by worker ${successor.pid}`)
  await watch.shows(new RegExp(`${successor.pid} +worker .* 1 +- +${pid} was killed by SIGKILL[\\s\\S]*new a second`))
  watch.type('\x03')
  expect(await watch.exited).toBe(0)

  release()
  expect(await ok(['inspect-execution', id])).toMatch(/✓ before .*\n✗ work .* crashed/)
  const {stdout, stderr} = await cluster.command(['resume', id, '--from-checkpoint', '--wait'])
  expect([JSON.parse(stdout), stderr]).toEqual([
    [{done: true}],
    expect.stringContaining('node "work", which may run twice'),
  ])
  expect([mock.hits('before').length, mock.hits('work').length]).toEqual([1, 2])
})

test('kill-child --leader reports the replacement, and the other main leads', async () => {
  const [old, other] = (await cluster.children('main')).sort((a, b) => b.leader - a.leader)
  expect(await json('kill-child', '--leader')).toMatchObject({
    pid: old.pid,
    leader: true,
    executions: [],
    replacement: {respawns: 1},
  })
  expect((await cluster.children('main')).find(({leader}) => leader).pid).toBe(other.pid)
})

test('a main that has been replaced counts on from where the others are', async () => {
  // Each new connection may reach another main.
  const scrape = () =>
    new Promise<string>((resolve) =>
      get(`${cluster.url}/metrics`, {agent: false}, (response) => resolve(text(response))),
    )
  const crashed = 'n8n_workflow_execution_duration_seconds_count{status="failed",mode="webhook"} 1'
  await expect.poll(scrape).toContain(crashed)
  const unheard = new Set((await cluster.children('main')).map(({pid}) => `${pid}`))
  while (unheard.size > 0) {
    const page = await scrape()
    expect(page).toContain(crashed)
    unheard.delete(/process_cpu_seconds_total\{pid="(\d+)"/.exec(page)[1])
  }
})

test('kill-child refuses what is not a child, by its pid, and does not guess', async () => {
  const primary = cluster.processes[0]
  await Promise.all([
    refuses(['kill-child', `${primary.pid}`, '--yes'], 1, `${primary.pid}`),
    refuses(['kill-child'], 2, '--role'),
  ])
  expect(primary.isAlive).toBe(true)
})

describe('queue:pause stores work and starts none until queue:continue', () => {
  async function pauseAndContinue(instance: Instance, label: string) {
    const operator = operatorOf(instance)
    const workflow = await instance.deploy([nodes.hook('onReceived'), mock.node(label)])
    await operator.ok(['queue:pause'])
    expect((await workflow.call()).status).toBe(200)
    expect(await operator.json('status')).toMatchObject({paused: true, executions: {new: 1}})
    expect(mock.hits(label)).toEqual([])
    await operator.ok(['queue', 'continue'])
    await workflow.reach('success')
    expect(mock.hits(label)).toHaveLength(1)
  }

  test('under the hypervisor', () => pauseAndContinue(cluster, 'hypervisor'))

  test('in regular mode', async () => {
    const instance = await LocalInstance.served()
    onTestFinished(() => instance.remove())
    await pauseAndContinue(instance, 'regular')
  })

  describeWith('redis-server', 'on Redis', () => {
    test('with a worker', async () => {
      const redis = await startRedis()
      const instance = await LocalInstance.create({...redis.env, EXECUTIONS_MODE: 'queue'})
      onTestFinished(() => instance.remove().then(redis.remove))
      await (await instance.serve()).join('worker')
      await pauseAndContinue(instance, 'redis')
    })
  })
})
