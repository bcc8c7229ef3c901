import {join} from 'node:path'
import Sqlite from 'better-sqlite3'
import {afterAll, beforeAll, describe, expect, onTestFinished, test} from 'vitest'
import {
  chatTrigger,
  codeTool,
  connect,
  echo,
  httpTool,
  listen,
  said,
  say,
  serveTools,
  startChat,
  use,
} from '../helpers/clients.js'
import {LocalInstance} from '../helpers/in-process.js'
import {BIN, Instance, nodes, Process, startMock, until} from '../helpers/instance.js'
import {describeWith, freePort, type Service, startRedis} from '../helpers/services.js'

const mock = await startMock()
afterAll(() => mock.close())

/** Opens an MCP session and a chat, loses the main that has them, and goes on at `survivor`. */
async function outlive(instance: Instance, gate: string, killMain: () => Promise<unknown>, survivor: string) {
  let origin = instance.url
  const server = await serveTools(instance, [echo])
  const client = await connect(server.url, {fetch: (url, init) => fetch(`${url}`.replace(instance.url, origin), init)})
  expect(await use(client, 'echo', {input: 'before'})).toBe('got before')

  const chat = await instance.create([
    chatTrigger(),
    say('One'),
    mock.node(gate),
    say('Two'),
    mock.node(`${gate}2`),
    say('Three'),
  ])
  const [release, releaseSecond] = [mock.hold(gate), mock.hold(`${gate}2`)]
  const id = await startChat(instance, chat.id)
  const first = await listen(instance.url, id)
  await until(() => first.told().includes('node One'))

  await killMain()
  await first.done
  // What is said now is said while nobody listens.
  release()
  await mock.reached(`${gate}2`)
  origin = survivor
  const second = await until(() => listen(survivor, id, first.seen.at(-1).id))
  releaseSecond()
  expect([...first.told(), ...(await second.done)]).toEqual([
    'node Chat',
    ...said('One'),
    `node ${gate}`,
    ...said('Two'),
    `node ${gate}2`,
    ...said('Three'),
    'end success',
  ])
  expect(await use(client, 'echo', {input: 'after'})).toBe('got after')
}

describe('under the hypervisor', () => {
  let instance: Instance
  beforeAll(async () => {
    instance = await Instance.start(['hypervisor', '--mains', '2', '--workers', '1'])
  })
  afterAll(() => instance.remove())

  async function kill(role: string) {
    for (const {pid} of await instance.children(role)) process.kill(pid, 'SIGKILL')
  }

  test('a session, a stream and the chat command outlive every main', async () => {
    const {id} = await instance.create([chatTrigger(), say('Before'), mock.node('command'), say('After')])
    const release = mock.hold('command')
    const line = ['sh', '-c', 'echo hi | "$@"', 'sh', process.execPath, BIN, 'chat', id]
    const command = new Process(line, instance.env, instance.home)
    instance.processes.push(command)
    await until(() => command.log.includes('Before'))
    await outlive(instance, 'ipc', () => kill('main').then(release), instance.url)
    expect([await command.exited, command.log]).toEqual([0, 'Before\nAfter\n'])
  })

  test('the file that carried a long reply is due for pruning once that is delivered', async () => {
    const workflow = await instance.deploy([nodes.hook(), nodes.set('{text: "x".repeat(1e6)}')])
    expect((await workflow.call()).body.text).toHaveLength(1e6)
    const database = new Sqlite(join(instance.home, 'baton.sqlite'), {readonly: true})
    onTestFinished(() => void database.close())
    const due = database.prepare('SELECT check_at < ? FROM baton_file').pluck()
    await expect.poll(() => due.all(Date.now() + 60_000)).toEqual([1])
  })

  test("a worker's death fails its tool call and its chat, and the session goes on", async () => {
    const server = await serveTools(instance, [httpTool('stuck', `${mock.url}/stuck`), echo])
    const chat = await instance.create([chatTrigger(), say('One'), mock.node('stuck')])
    const client = await connect(server.url)
    mock.hold('stuck')
    const answer = use(client, 'stuck')
    const events = await listen(instance.url, await startChat(instance, chat.id))
    await mock.reached('stuck', 2)
    await kill('worker')
    expect(await answer).toMatch(/^Error: Execution \d+ has ended as crashed/)
    expect((await events.done).slice(-2)).toEqual([expect.stringMatching(/^chunk error /), 'end crashed'])
    expect(await use(client, 'echo', {input: 'on'})).toBe('got on')
    expect((await server.executions()).map(({status}) => status)).toEqual(['crashed', 'success'])
  })
})

describeWith('redis-server', 'with two mains on Redis', () => {
  let redis: Service
  let instance: LocalInstance
  let first: Process
  let other: string
  beforeAll(async () => {
    redis = await startRedis()
    instance = await LocalInstance.create({...redis.env, EXECUTIONS_MODE: 'queue', N8N_ENCRYPTION_KEY: 'shared'})
    const port = `${await freePort()}`
    other = `http://127.0.0.1:${port}`
    first = await instance.launch()
    await Promise.all([instance.join('main', {N8N_PORT: port}), instance.join('worker')])
  })
  afterAll(() => instance.remove().then(() => redis.remove()))

  test('an SSE client may post to the other main, and gets a long reply on its stream', async () => {
    const {url} = await serveTools(instance, [codeTool('long', 'return "é".repeat(600000)')])
    const posting = (to, init) => fetch(init?.method === 'POST' ? `${to}`.replace(instance.url, other) : to, init)
    expect(await use(await connect(url, {sse: true, fetch: posting}), 'long')).toBe('é'.repeat(600_000))
  })

  test('a session and a stream outlive their main', async () => {
    await outlive(instance, 'redis', () => first.stop(), other)
  })
})
