import {randomBytes, randomUUID} from 'node:crypto'
import {join} from 'node:path'
import {afterAll, beforeAll, expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {call, type Instance, nodes, outputOf, startMock, until} from '../helpers/instance.js'
import {describeWith, freePort, type Service, startPostgres, startProxy, startRedis} from '../helpers/services.js'

const {hook, set, respond, everySecond} = nodes

describeWith(['postgres', 'redis-server'], 'many hosts', () => {
  let postgres: Service
  let redis: Service
  let mock: Awaited<ReturnType<typeof startMock>>
  beforeAll(async () => {
    ;[postgres, redis, mock] = await Promise.all([startPostgres(), startRedis(), startMock()])
  })
  afterAll(() => Promise.all([postgres.remove(), redis.remove(), mock.close()]))

  async function create(more = {}) {
    const name = randomUUID()
    const instance = await LocalInstance.create({
      ...postgres.env,
      ...redis.env,
      EXECUTIONS_MODE: 'queue',
      N8N_ENCRYPTION_KEY: 'shared',
      DB_POSTGRESDB_SCHEMA: name,
      QUEUE_BULL_PREFIX: name,
      N8N_MULTI_MAIN_SETUP_KEY_TTL: '2',
      N8N_MULTI_MAIN_SETUP_CHECK_INTERVAL: '0.2',
      ...more,
    })
    onTestFinished(() => instance.remove())
    return instance
  }
  const readiness = async ({url}: Instance) => (await fetch(`${url}/healthz/readiness`)).status

  test("a webhook process relays a worker's response, with a file that they share through the database", async () => {
    const [instance, port] = [await create(), await freePort()]
    const host = (name: string) => ({BATON_HOME: join(instance.home, name)})
    await Promise.all([
      instance.serve(),
      instance.join('worker', host('worker')),
      instance.launch(['webhook'], {...host('webhook'), N8N_PORT: `${port}`}),
    ])
    const workflow = await instance.deploy([hook('responseNode'), respond({respondWith: 'binary'})])
    const url = Object.assign(new URL(workflow.url), {port})
    const bytes = randomBytes(1_500_000)
    const answer = await call(url.href, {body: bytes, headers: {'content-type': 'image/png'}})
    expect(answer.bytes.equals(bytes)).toBe(true)
    expect((await workflow.reach('success'))[0].holders).toEqual([expect.stringMatching(/^worker /)])
    expect((await fetch(`${url.origin}/api/v1/workflows`)).status).toBe(404)
  })

  test('when the leader is killed the other main takes over, and no tick runs twice', async () => {
    const instance = await create()
    const leader = await instance.launch(['start'], {N8N_PORT: `${await freePort()}`})
    await until(() => leader.log.includes('now the leader'))
    await Promise.all([instance.serve(), instance.join('worker')])
    const leaders = () => instance.log.match(/now the leader/g)
    const workflow = await instance.deploy([everySecond()])
    await workflow.reach('success')
    expect(leaders()).toHaveLength(1)
    await leader.stop()
    const done = await workflow.reach('success', (await workflow.executions()).length + 2)
    const ticks = done.map((each) => outputOf(each, 'Tick')[0].timestamp)
    expect(new Set(ticks).size).toBe(ticks.length)
    expect(leaders()).toHaveLength(2)
  })

  test('an explicit transport wins under the hypervisor: jobs on Redis, the rest on ipc', async () => {
    const instance = await create({N8N_TRANSPORT_QUEUE: 'redis'})
    await instance.launch(['hypervisor', '--mains', '1', '--workers', '1'])
    const workflow = await instance.deploy([hook(), set('{n: $json.body.n + 1}')])
    expect((await workflow.call({n: 1})).body).toEqual({n: 2})
    expect(instance.log).toContain('queue=redis')
  })

  test('executions that had not started survive a Redis that comes back empty', async () => {
    const instance = await create()
    await instance.serve()
    const workflow = await instance.deploy([hook('onReceived'), mock.node('queued')])
    await workflow.call()
    await redis.halt()
    await expect.poll(() => readiness(instance)).toBe(503)
    expect((await workflow.call()).status).toBe(200)
    await redis.start()
    await instance.join('worker')
    await workflow.reach('success', 2)
    expect([mock.hits('queued').length, await readiness(instance)]).toEqual([2, 200])
  })

  test('while PostgreSQL is half-open a result waits, and it is saved once the network is back', async () => {
    const proxy = await startProxy(postgres.port)
    onTestFinished(() => proxy.close())
    const through = {DB_POSTGRESDB_PORT: `${proxy.port}`, DB_POSTGRESDB_CONNECTION_TIMEOUT: '1000'}
    const instance = await create({...through, EXECUTIONS_MODE: 'regular'})
    await instance.boot()
    const workflow = await instance.deploy([hook(), mock.node('paid'), set('{done: true}')])
    const release = mock.hold('paid')
    const answer = workflow.call()
    await mock.reached('paid')
    proxy.freeze()
    release()
    await expect.poll(() => readiness(instance)).toBe(503)
    proxy.thaw()
    expect((await answer).body).toEqual({done: true})
    await expect.poll(() => readiness(instance)).toBe(200)
    expect([(await workflow.reach('success')).length, mock.hits('paid').length]).toEqual([1, 1])
  })
})
