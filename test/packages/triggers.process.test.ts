import {createHmac, randomUUID} from 'node:crypto'
import {afterAll, beforeAll, expect, onTestFinished, test} from 'vitest'
import {LocalInstance} from '../helpers/in-process.js'
import {call, nodes, outputOf, startMock, until} from '../helpers/instance.js'
import {acme, packagesFolder} from './installed.js'
import {startVendor} from './vendor.js'

const folder = packagesFolder(['n8n-nodes-acme'])
let instance: LocalInstance

beforeAll(async () => {
  instance = await LocalInstance.open({BATON_PACKAGES: folder})
})
afterAll(() => instance.remove())

const pollTimes = {item: [{mode: 'custom', cronExpression: '* * * * * *'}]}
const unpublish = ({id}) => instance.must('POST', `/workflows/${id}/unpublish`)

test('a poller emits each entry once, reports a failed poll, and is not set back by its executions', async () => {
  const answers = [[{n: 1}], 500, [{n: 2}]]
  const vendor = await startVendor(() => answers.shift() ?? [])
  // The first execution holds the static data as it was across the next polls, and then saves it.
  const note = nodes.code("$getWorkflowStaticData('global').last = $json.n; return $input.all()")
  const sleep = nodes.node('Sleep', 'wait', 1.1, {amount: '={{ $json.n === 1 ? 60 : 0 }}'})
  const handler = await instance.deploy([nodes.onError()])
  const trigger = acme('acmePoll', {url: vendor.url, pollTimes})
  const workflow = await instance.deploy([trigger, note, sleep], {errorWorkflow: handler.id})
  await workflow.reach('running')
  await instance.passTimeUntil(async () => (await workflow.executions('success')).length > 0)
  await instance.passTimeUntil(async () => (await workflow.executions('success')).length > 1, 10_000)
  const executions = await workflow.executions('success')
  await unpublish(workflow)
  expect(executions.map((execution) => outputOf(execution, 'Acme'))).toEqual([[{n: 1}], [{n: 2}]])
  expect(vendor.requests.slice(0, 3).map(({query}) => query.after)).toEqual(['0', '1', '1'])
  expect((await instance.must('GET', `/workflows/${workflow.id}`)).staticData['node:Acme']).toEqual({last: 2})
  const [handled] = await handler.reach('success')
  expect(outputOf(handled, 'On error')[0].execution.error.message).toContain('500')
})

test("a secret that a trigger's error quotes is in neither its execution nor the log", async () => {
  const login = await instance.credential('httpBasicAuth', {user: 'shop', password: 'open/sesame'})
  const workflow = await instance.deploy([acme('acmePoll', {}, login)])
  expect((await workflow.reach('error'))[0].data.resultData.error.message).toBe('Bad password [redacted]')
  await unpublish(workflow)
  await until(() => instance.log.includes('Bad password [redacted]'))
  expect(instance.log).not.toContain('open/sesame')
})

test('a listener hears how its execution ended, is started again with its host, and is closed', async () => {
  const vendor = await startVendor()
  const workflow = await instance.deploy([acme('acmeListen', {url: vendor.url})])
  const [first] = await workflow.reach('success')
  await until(() => vendor.lines().includes('GET /ack?status=success'))
  process.kill(outputOf(first, 'Acme')[0].pid, 'SIGKILL')
  await instance.passTimeUntil(async () => (await workflow.executions('success')).length > 1)
  expect((await workflow.reach('error'))[0].data.resultData.error.message).toContain('SIGKILL')
  await unpublish(workflow)
  await until(() => vendor.lines().includes('GET /closed'))
})

test('a listener hears of a failure that is not saved', async () => {
  const vendor = await startVendor()
  const settings = {saveDataErrorExecution: 'none'}
  const workflow = await instance.deploy([acme('acmeListen', {url: vendor.url}), nodes.fail()], settings)
  expect(await until(() => vendor.lines()[0])).toBe('GET /ack?status=error')
  expect(await workflow.executions()).toEqual([])
  await unpublish(workflow)
})

test('a webhook that calls out runs once, though something is edited during the call', async () => {
  const [mock, webhookId] = [await startMock(), randomUUID()]
  onTestFinished(mock.close)
  const workflow = await instance.deploy([acme('acmeLookup', {url: `${mock.url}/lookup`}, {webhookId})])
  const release = mock.hold('lookup')
  const answer = call(`${instance.url}/webhook/${webhookId}/webhook`)
  await mock.reached('lookup')
  await instance.must('POST', '/variables', {key: 'edited', value: 'now'})
  release()
  await answer
  expect([(await workflow.reach('success')).length, mock.hits('lookup').length]).toEqual([1, 1])
  expect((await instance.must('GET', `/workflows/${workflow.id}`)).staticData).toEqual({'node:Acme': {calls: 1}})
})

test('a webhook is registered once, checks its calls, and is taken back even after a restart and a deletion', async () => {
  const vendor = await startVendor(() => ({id: 7, secret: 's3'}))
  const key = await instance.credential('acmeApi', {url: vendor.url})
  const webhookId = randomUUID()
  const workflow = await instance.deploy([acme('acmeHook', {}, {...key, webhookId})])
  const {url} = JSON.parse(`${(await until(() => vendor.requests[0])).bytes}`)
  expect(url).toBe(`${instance.url}/webhook/${webhookId}/webhook`)
  const body = '{ "event":  "é" }'
  const deliver = (secret: string) =>
    call(url, {
      body,
      headers: {
        'content-type': 'application/json',
        'x-signature': createHmac('sha256', secret).update(body).digest('hex'),
      },
    })
  await until(async () => (await deliver('s3')).status === 200)
  expect(await deliver('wrong')).toMatchObject({status: 401, body: 'Forged'})
  expect((await workflow.reach('success')).map((execution) => outputOf(execution, 'Acme'))).toEqual([[{event: 'é'}]])

  await instance.halt('SIGTERM')
  expect((await instance.command(['unpublish:workflow', '--id', workflow.id])).code).toBe(0)
  await instance.boot()
  await instance.must('DELETE', `/workflows/${workflow.id}`)
  await instance.passTimeUntil(() => vendor.requests[1])
  expect(vendor.lines()).toEqual(['POST /v1/hooks', 'DELETE /v1/hooks/7'])
})
