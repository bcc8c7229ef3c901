import {mkdtempSync, readdirSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {expect, onTestFinished, test, vi} from 'vitest'
import {createInstance} from '../../src/index.js'
import {TestClock} from '../helpers/clock.js'
import {call, chain, nodes, until} from '../helpers/instance.js'
import {freePort} from '../helpers/services.js'

const {hook, called, set, fail, pause, sleep} = nodes

async function open(options = {}) {
  const baton = await createInstance(options)
  onTestFinished(() => baton.close())
  return baton
}

test('a program runs a workflow, and a failure is a result', async () => {
  const baton = await open()
  const [doubles, fails] = await baton.import([chain([called(), set('{n: $json.n * 2}')]), chain([called(), fail()])])
  expect(await baton.run(doubles, [{n: 1}, {n: 2}])).toMatchObject({status: 'success', output: [{n: 2}, {n: 4}]})
  expect(await baton.run(fails)).toMatchObject({status: 'error', error: {message: 'boom', node: {name: 'Fail'}}})
})

test('what is refused is thrown, with its cause', async () => {
  const baton = await open()
  const [id] = await baton.import([chain([called()])])
  await expect(baton.run('nothing')).rejects.toMatchObject({name: 'BatonError', code: 'no-workflow'})
  await expect(baton.run(id, ['text'])).rejects.toThrow('The input must be an object or a list of objects.')
  await expect(baton.import([{nodes: 1}])).rejects.toMatchObject({code: 'invalid_workflow'})
  await expect(baton.request('GET', '/tags/x')).rejects.toMatchObject({code: 'no-tag', refusal: 'notFound'})
  await expect(createInstance({settings: {N8N_PORT: 'high'}})).rejects.toThrow('N8N_PORT must be')
  await baton.close()
  await expect(baton.run(id)).rejects.toMatchObject({code: 'closed'})
})

test('instances in one process share nothing, and only one with a home keeps what it stores', async () => {
  const settings = {BATON_HOME: mkdtempSync(join(tmpdir(), 'baton-test-'))}
  onTestFinished(() => rmSync(settings.BATON_HOME, {recursive: true}))
  const [kept, other] = [await open({settings}), await open()]
  await kept.request('POST', '/variables', {key: 'WHO', value: 'kept'})
  const [id] = await kept.import([chain([called(), pause(), set('{who: $vars.WHO, ...$json.body}')])])
  const waiting = await kept.run(id)
  expect([waiting.status, await other.request('GET', '/variables')]).toEqual(['waiting', {data: [], nextCursor: null}])
  await kept.close()

  const again = await open({settings})
  expect((await again.resume(waiting.id, {ok: true})).output).toEqual([{who: 'kept', ok: true}])
})

test('waits end by its clock, and observers are told each step, whatever one of them throws', async () => {
  const [clock, steps] = [new TestClock(), []]
  const careless = () => Promise.reject(new Error('careless'))
  const observers = [careless, ({type, node, status}) => steps.push([type, node, status].filter(Boolean).join(' '))]
  const baton = await open({clock, observers, settings: {N8N_LOG_LEVEL: 'silent'}})
  const [id] = await baton.import([chain([called(), sleep(86_400)])])
  const execution = await baton.run(id)
  clock.advance(86_400_000)
  await until(async () => (await baton.execution(execution.id)).status === 'success')
  expect(steps).toEqual([
    'started',
    'node Called',
    'node Sleep',
    'waiting',
    'queued',
    'resumed',
    'node Sleep',
    'ended success',
  ])
})

test('it serves published workflows once it is told to listen', async () => {
  const baton = await open({settings: {N8N_PORT: `${await freePort()}`}})
  await baton.import([chain([hook('lastNode', {path: 'hello'}), set('{hello: $json.body.name}')])], {publish: true})
  expect((await call(`${await baton.listen()}/webhook/hello`, {json: {name: 'you'}})).body).toEqual({hello: 'you'})
})

test('a run that closing cuts short resolves to where it stands', async () => {
  const steps = []
  const baton = await open({settings: {N8N_GRACEFUL_SHUTDOWN_TIMEOUT: '0'}, observers: [({type}) => steps.push(type)]})
  const [id] = await baton.import([chain([called(), nodes.code('await new Promise(() => {})')])])
  const running = baton.run(id)
  await until(() => steps.includes('node'))
  await baton.close()
  expect((await running).status).toBe('crashed')
})

test('calls of listen that overlap share one port, and a refused one can be made again', async () => {
  const settings = {N8N_PORT: `${await freePort()}`}
  const [first, second] = [await open({settings}), await open({settings})]
  const url = `http://127.0.0.1:${settings.N8N_PORT}`
  expect(await Promise.all([first.listen(), first.listen()])).toEqual([url, url])
  await expect(second.listen()).rejects.toMatchObject({code: 'cannot-listen'})
  await first.close()
  expect(await second.listen()).toBe(url)
})

test.each([undefined, ''])('an address of %j leaves it on the loopback', async (N8N_LISTEN_ADDRESS) => {
  const baton = await open({settings: {N8N_LISTEN_ADDRESS}})
  expect(Reflect.get(baton, 'parts').settings.http.address).toBe('127.0.0.1')
})

test('a value of the wrong type is refused by name', async () => {
  const baton = await open()
  const [id] = await baton.import([chain([called()])])
  await expect(baton.run(id, {big: 1n} as never)).rejects.toMatchObject({code: 'invalid-request'})
  await expect(baton.run({id} as never)).rejects.toMatchObject({code: 'no-workflow'})
  await expect(open({settings: {N8N_PORT: 5678}})).rejects.toThrow('N8N_PORT must be given as text')
})

test('a start that fails leaves no temporary folder, even if closing fails too', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'baton-test-'))
  vi.stubEnv('TMPDIR', folder)
  onTestFinished(() => {
    vi.unstubAllEnvs()
    rmSync(folder, {recursive: true})
  })
  await expect(open({clock: {}})).rejects.toThrow('is not a function')
  expect(readdirSync(folder)).toEqual([])
})
