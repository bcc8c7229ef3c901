import {execSync} from 'node:child_process'
import {mkdirSync, statSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {fileURLToPath} from 'node:url'
import {afterAll, beforeAll, describe, expect, onTestFinished, test} from 'vitest'
import {connect, use} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {type Instance, nodes, outputOf, startMock, until} from '../helpers/instance.js'

const {hook, set, sleep, called, sub} = nodes
const EXAMPLES = fileURLToPath(new URL('../../examples', import.meta.url))

type Workflow = Awaited<ReturnType<Instance['deploy']>>

async function create(env = {}) {
  const instance = await LocalInstance.create(env)
  onTestFinished(() => instance.remove())
  return instance
}

test('the examples boot under the hypervisor with a curl line that works, and a second boot changes nothing', async () => {
  const instance = await create()
  await instance.launch(['hypervisor', '--mains', '1', '--workers', '1', '--workflows', EXAMPLES])
  const [, curl] = await until(() => /Try: (curl .*\/quote .*)/.exec(instance.log))
  expect(JSON.parse(execSync(`${curl} --silent --fail --noproxy '*'`).toString())).toHaveProperty('total')
  const client = await connect(`${instance.url}/mcp/shop`)
  expect(await use(client, 'price_line', {sku: 'bolt', quantity: 10, price: 2})).toContain('"total": 18')
  expect(await use(client, 'delivery_date', {shipped: '2025-01-03', days: 2})).toBe('2025-01-07')
  const before = await instance.must('GET', '/workflows')
  expect(await instance.halt('SIGTERM')).toEqual([0])
  await instance.launch(['start', '--workflows', EXAMPLES])
  expect(await instance.must('GET', '/workflows')).toEqual(before)
})

test('a wrong setting, or a file that is no workflow, stops the boot with one line that names it', async () => {
  const instance = await create()
  mkdirSync(join(instance.home, 'flows'))
  writeFileSync(join(instance.home, 'flows', 'notes.json'), '{"todo": []}')
  for (const [args, env, named, exitCode] of [
    [['hypervisor'], {N8N_PORT: 'eighty'}, 'N8N_PORT', 2],
    [['start'], {N8N_TRANSPORT_QUEUE: 'ipc'}, 'N8N_TRANSPORT_QUEUE', 2],
    [['start', '--workflows', 'flows'], {}, 'notes.json', 1],
  ]) {
    const {code, stdout, stderr} = await instance.command(args, {env})
    expect([code, stdout, stderr.trim().split('\n')]).toEqual([exitCode, '', [expect.stringContaining(named)]])
  }
})

test('a generated encryption key is private, and another key stops the boot', async () => {
  const instance = await create()
  await instance.boot()
  await instance.halt()
  expect(statSync(join(instance.home, 'encryption-key')).mode & 0o777).toBe(0o600)
  const {code, stderr} = await instance.command(['start'], {env: {N8N_ENCRYPTION_KEY: 'another'}})
  expect([code, stderr]).toEqual([2, expect.stringContaining('N8N_ENCRYPTION_KEY')])
})

test('a drain answers the callers in hand, and keeps a short wait that outlasts it, with its parent', async () => {
  const [instance, mock] = [await create({N8N_GRACEFUL_SHUTDOWN_TIMEOUT: '1'}), await startMock()]
  onTestFinished(mock.close)
  await instance.launch()
  const child = await instance.deploy([called(), mock.node('once'), sleep(3), set('{slept: true}')])
  const parent = await instance.deploy([hook('onReceived'), sub(child.id)])
  const busy = await instance.deploy([hook(), mock.node('busy'), set('{done: true}')])
  const release = mock.hold('busy')
  const [answer] = [busy.call(), await parent.call(), await mock.reached('busy'), await mock.reached('once')]
  const halted = instance.halt('SIGTERM')
  await until(() => instance.log.includes('Draining'))
  release()
  expect([(await answer).body, await halted]).toEqual([{done: true}, [0]])
  await instance.boot()
  expect(outputOf((await parent.reach('success'))[0], 'Sub')).toEqual([{slept: true}])
  expect(mock.hits('once')).toHaveLength(1)
})

describe('after a kill and a restart', () => {
  let instance: LocalInstance
  let mock: Awaited<ReturnType<typeof startMock>>
  let noting: Workflow
  let sleeping: Workflow
  let limited: Workflow
  beforeAll(async () => {
    ;[instance, mock] = await Promise.all([LocalInstance.create({BATON_OWNER_TIMEOUT: '3600'}), startMock()])
    await instance.launch()
    const note = nodes.code(`$getWorkflowStaticData('global').cursor = 7; return {}`)
    const read = {...nodes.code(`return {...$getWorkflowStaticData('global')}`), name: 'Read'}
    noting = await instance.deploy([hook('onReceived'), note, sleep(3), read])
    sleeping = await instance.deploy([hook('onReceived'), sleep(3), set('{slept: true}')])
    limited = await instance.deploy([hook(), mock.node('pay'), nodes.node('Limit', 'limit', 1)])
    await noting.call()
    await until(async () => (await noting.executions())[0].data.resultData.runData.Code)
    await sleeping.call()
    await until(async () => (await sleeping.executions())[0].data.resultData.runData.Hook)
    await instance.halt()
    await instance.serve({NODES_EXCLUDE: '["n8n-nodes-base.limit"]'})
  })
  afterAll(() => Promise.all([instance.remove(), mock.close()]))

  test('a published workflow whose last node is no longer available runs none of its nodes', async () => {
    expect([(await limited.call()).status, mock.hits('pay')]).toEqual([500, []])
    expect((await limited.reach('crashed'))[0].data.resultData.error.message).toContain('Limit')
  })

  test('a Wait that is due does not wait for its owner to be given up', async () => {
    expect((await sleeping.reach('success'))[0].holders).toHaveLength(2)
  })

  test('static data that was changed before a short Wait survives a kill during it', async () => {
    const [execution] = await noting.reach('success')
    expect([outputOf(execution, 'Read'), execution.holders.length]).toEqual([[{cursor: 7}], 2])
  })
})
