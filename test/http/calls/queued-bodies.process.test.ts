import {randomBytes, randomUUID} from 'node:crypto'
import {gzipSync} from 'node:zlib'
import {afterAll, expect, test} from 'vitest'
import {connect, echo, serveTools} from '../../helpers/clients.js'
import {call, Instance, nodes, until} from '../../helpers/instance.js'

const instance = await Instance.start(['start'], {
  NODE_OPTIONS: `--import=${new URL('fixtures/tell-memory.js', import.meta.url)}`,
})
afterAll(() => instance.remove())
await instance.must('POST', '/queue/pause')

const text = randomBytes(1e6).toString('hex')

async function bytesInUse() {
  const told = () => [...instance.log.matchAll(/In use: (\d+)/g)]
  const {length} = told()
  process.kill(instance.processes[0].pid, 'SIGUSR2')
  return Number((await until(() => told()[length]))[1])
}

async function hook(request: object) {
  const {url} = await instance.deploy([nodes.hook()])
  return () => call(url, request)
}

async function form() {
  const path = randomUUID()
  const formFields = {values: [{fieldLabel: 'Text'}]}
  await instance.deploy([nodes.node('Form', 'formTrigger', 2.3, {path, formFields, responseMode: 'lastNode'})])
  return () => {
    const body = new FormData()
    body.set('field-0', text)
    return call(`${instance.url}/form/${path}`, {body})
  }
}

async function tool(sse: boolean) {
  const client = await connect((await serveTools(instance, [echo])).url, {sse})
  return () => client.callTool({name: 'echo', arguments: {input: text}})
}

test.for([
  ['a JSON call', () => hook({json: {text}})],
  [
    'a compressed call',
    () => hook({body: gzipSync(text), headers: {'content-type': 'text/plain', 'content-encoding': 'gzip'}}),
  ],
  ['a form', form],
  ['a tool call', () => tool(false)],
  ['a tool call over SSE', () => tool(true)],
])('the body of %s is not kept in memory while it is queued', async ([, prepare]) => {
  const send = await prepare()
  const queued = async () => (await instance.must('GET', '/status')).executions.new
  const enqueue = async (count: number) => {
    const wanted = (await queued()) + count
    for (let sent = 0; sent < count; sent++) send().catch(() => {})
    await until(async () => (await queued()) === wanted)
  }
  await enqueue(1)
  const before = await bytesInUse()
  await enqueue(12)
  // The last commit may still be under way.
  await expect.poll(bytesInUse).toBeLessThan(before + 4 * text.length)
})
