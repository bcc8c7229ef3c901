import {randomBytes} from 'node:crypto'
import {afterAll, describe, expect, onTestFinished, test} from 'vitest'
import {connect, echo, serveTools, use} from '../../helpers/clients.js'
import {outline, startCollector} from '../../helpers/collector.js'
import {LocalInstance} from '../../helpers/in-process.js'
import {call, nodes, startMock, until} from '../../helpers/instance.js'

const CALLER = '00f067aa0ba902b7'
const [collector, mock] = await Promise.all([startCollector(), startMock()])
afterAll(() => void [collector.close(), mock.close()])

async function callTraced({url}, {flags = '01', json = {}, ...more} = {}) {
  const traceId = randomBytes(16).toString('hex')
  const {body} = await call(url, {json, headers: {traceparent: `00-${traceId}-${CALLER}-${flags}`, ...more}})
  return {traceId, body}
}

const nodeSpan = (spans, name) => spans.findLast(({attributes}) => attributes['n8n.node.name'] === name)
const headerFor = ({traceId, id}) => `00-${traceId}-${id}-01`

/** An instance with a collector of its own. */
async function traced(env = {}) {
  const own = await startCollector()
  const instance = await LocalInstance.open({...own.env, ...env})
  onTestFinished(() => instance.remove().then(own.close))
  const finalSpans = () => instance.halt('SIGTERM').then(() => own.spans())
  return {instance, collector: own, finalSpans}
}

describe.concurrent('a trace', async () => {
  const instance = await LocalInstance.open({
    ...collector.env,
    N8N_OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Basic a==',
  })
  afterAll(() => instance.remove())

  test('goes from the caller through a Wait and a sub-workflow to a service', async () => {
    const child = await instance.deploy([nodes.called(), mock.node('vendor')])
    const parent = await instance.deploy([nodes.hook(), nodes.link(), nodes.pause(), nodes.sub(child.id)])
    const {traceId, body} = await callTraced(parent, {tracestate: 'shop=1'})
    await call(body.url)

    const spans = await collector.trace(traceId, 3)
    expect(outline(spans, CALLER)).toEqual([
      'webhook: waiting',
      '  Hook',
      '  Link',
      '  Pause',
      '  webhook: success',
      '    Pause',
      '    Sub',
      '    integrated: success',
      '      Called',
      '      vendor',
    ])
    expect(spans).toHaveLength(10)
    expect(spans.flatMap(({links}) => links)).toEqual([{'n8n.continuation.reason': 'resume'}])
    const traceparent = headerFor(nodeSpan(spans, 'vendor'))
    expect(mock.hits('vendor')[0].headers).toMatchObject({traceparent, tracestate: 'shop=1'})
  })

  test("has n8n's names", async () => {
    const workflow = await instance.deploy([nodes.hook(), nodes.split('body.list')])
    const {traceId} = await callTraced(workflow, {json: {list: [1, 2, 3]}})

    const [, node, whole] = await collector.trace(traceId)
    const [{id}] = await workflow.executions()
    const identity = {'n8n.workflow.id': workflow.id, 'n8n.workflow.name': expect.any(String), 'n8n.execution.id': id}
    expect(whole.attributes).toEqual({
      ...identity,
      'n8n.workflow.version_id': expect.any(String),
      'n8n.workflow.node_count': 2,
      'n8n.execution.mode': 'webhook',
      'n8n.execution.status': 'success',
      'n8n.execution.is_retry': false,
    })
    expect(node.name).toBe('node.execute')
    expect(node.attributes).toEqual({
      ...identity,
      'n8n.node.id': expect.any(String),
      'n8n.node.name': 'Split',
      'n8n.node.type': 'n8n-nodes-base.splitOut',
      'n8n.node.type_version': 1,
      'n8n.node.items.input': 1,
      'n8n.node.items.output': 3,
    })
    expect([whole.start <= node.start, node.start < node.end, node.end <= whole.end]).toEqual([true, true, true])
    expect(whole.resource).toMatchObject({'service.name': 'n8n', 'n8n.instance.role': 'main'})
    expect(collector.requests[0]).toMatchObject({url: '/v1/traces', headers: {authorization: 'Basic a=='}})
  })

  test('takes in an error workflow and a retry, and holds nothing of the items', async () => {
    const handler = await instance.deploy([nodes.onError()])
    const leaky = `const {card} = $json.body; $execution.customData.set('card', card)
      throw Object.assign(new Error(card), {name: card})`
    const workflow = await instance.deploy([nodes.hook(), nodes.code(leaky)], {errorWorkflow: handler.id})
    const {traceId} = await callTraced(workflow, {json: {card: 'private-4711'}})
    const [{id}] = await workflow.reach('error')
    await handler.reach('success')
    await instance.must('POST', `/executions/${id}/retry`, {})

    const spans = await collector.trace(traceId, 4)
    expect(outline(spans, CALLER)).toEqual([
      'webhook: error',
      '  Hook',
      '  Code',
      '  error: success',
      '    On error',
      '  retry: error',
      '    Code',
      '    error: success',
      '      On error',
    ])
    expect(nodeSpan(spans, 'Code')).toMatchObject({hasFailed: true, events: [{'exception.type': expect.any(String)}]})
    expect(spans.flatMap(({attributes}) => attributes['n8n.execution.retry_of'] ?? [])).toEqual([id])
    expect(collector.requests.some(({body}) => body.includes('private-4711'))).toBe(false)
  })

  test("goes out with Code's requests, and yields to an author's own header", async () => {
    const own = mock.node('own')
    Object.assign(own.parameters, {
      sendHeaders: true,
      headerParameters: {parameters: [{name: 'TraceParent', value: 'mine'}]},
    })
    const code = nodes.code(`return {answer: await helpers.httpRequest({url: '${mock.url}/helper'})}`)
    const {traceId} = await callTraced(await instance.deploy([nodes.hook(), code, own]), {tracestate: 'shop=1'})

    expect(mock.hits('helper')[0].headers.traceparent).toBe(headerFor(nodeSpan(await collector.trace(traceId), 'Code')))
    expect(mock.hits('own')[0].headers.traceparent).toBe('mine')
    expect(mock.hits('own')[0].headers.tracestate).toBeUndefined()
  })

  test('begins anew when the header is malformed, and has one root across a Wait', async () => {
    const workflow = await instance.deploy([nodes.hook(), mock.node('anew'), nodes.link(), nodes.pause()])
    await call((await callTraced(workflow, {traceparent: `00-${'0'.repeat(32)}-${CALLER}-01`})).body.url)

    const [, traceId] = mock.hits('anew')[0].headers.traceparent.split('-')
    const turns = outline(await collector.trace(traceId, 2)).filter((line) => line.includes(':'))
    expect(turns).toEqual(['webhook: waiting', '  webhook: success'])
  })

  test('follows a run that the API starts', async () => {
    const {id} = await instance.deploy([nodes.called()])
    const {traceId} = await callTraced(
      {url: `${instance.url}/api/v1/workflows/${id}/run`},
      {'x-n8n-api-key': instance.apiKey},
    )
    expect(outline(await collector.trace(traceId), CALLER)).toEqual(['trigger: success', '  Called'])
  })

  test("follows a form's submission", async () => {
    const [traceId, body] = [randomBytes(16).toString('hex'), new FormData()]
    const formFields = {values: [{fieldLabel: 'Name'}]}
    await instance.deploy([nodes.node('Form', 'formTrigger', 2.3, {path: traceId, formFields})])
    body.set('field-0', 'Ada')
    await call(`${instance.url}/form/${traceId}`, {body, headers: {traceparent: headerFor({traceId, id: CALLER})}})
    expect(outline(await collector.trace(traceId), CALLER)).toEqual(['webhook: success', '  Form'])
  })

  test.sequential.each([false, true])('follows the call of an MCP tool (over SSE: %s)', async (sse) => {
    const traceId = randomBytes(16).toString('hex')
    const {url} = await serveTools(instance, [echo])
    const requestInit = {headers: {traceparent: headerFor({traceId, id: CALLER})}}
    await use(await connect(url, {sse, requestInit}), 'echo', {input: 'a'})
    expect(outline(await collector.trace(traceId), CALLER)).toEqual(['webhook: success', '  Server', '  echo'])
  })

  test('shows a stop, of an execution that runs and of one that waits', async () => {
    const release = mock.hold('stopped')
    const running = await instance.deploy([nodes.hook('onReceived'), mock.node('stopped')])
    const waiting = await instance.deploy([nodes.hook('onReceived'), nodes.pause()])
    const [first, second] = [await callTraced(running), await callTraced(waiting)]
    await mock.reached('stopped')
    for (const [{id}] of [await running.reach('running'), await waiting.reach('waiting')]) {
      await instance.must('POST', `/executions/${id}/stop`)
    }
    release()

    const spans = await collector.trace(first.traceId)
    expect(outline(spans, CALLER)).toEqual(['webhook: canceled', '  Hook', '  stopped'])
    expect(nodeSpan(spans, 'stopped').attributes['n8n.node.termination_reason']).toBe('workflow_cancelled')
    expect(outline(await collector.trace(second.traceId, 2), CALLER).at(-1)).toBe('  webhook: canceled')
  })
})

test.each([
  ['safe', ['webhook: recovered', '  Hook', '  lost', '  webhook: success', '    lost'], 2],
  ['off', ['webhook: crashed', '  Hook', '  lost'], 1],
])('with recovery %s, the span of a lost turn is made by the next process', async (mode, expected, turns) => {
  const {instance, collector} = await traced({BATON_RECOVERY: mode})
  const release = mock.hold('lost')
  const hits = mock.hits('lost').length
  const {traceId} = await callTraced(await instance.deploy([nodes.hook('onReceived'), mock.node('lost')]))
  await mock.reached('lost', hits + 1)
  await instance.halt()
  release()
  await instance.boot()
  await instance.passTimeUntil(() => /was lost/.test(instance.log))

  expect(outline(await collector.trace(traceId, turns), CALLER)).toEqual(expected)
})

test("a caller's decision on sampling wins over the rate, and is passed on either way", async () => {
  const {instance, finalSpans} = await traced({N8N_OTEL_TRACES_SAMPLE_RATE: '0'})
  const workflow = await instance.deploy([nodes.hook(), mock.node('sampling')])
  const [wanted, unwanted] = [await callTraced(workflow), await callTraced(workflow, {flags: '00'})]
  await workflow.call()

  expect((await finalSpans()).map(({traceId}) => traceId)).toEqual(Array(3).fill(wanted.traceId))
  const sent = mock.hits('sampling').map(({headers}) => headers.traceparent)
  expect(sent.map((header) => header.slice(-2))).toEqual(['01', '00', '00'])
  expect(sent[1]).toContain(unwanted.traceId)
})

test('node spans and outgoing headers can be turned off, and a manual run is left out', async () => {
  const {instance, finalSpans} = await traced({
    N8N_OTEL_TRACES_INCLUDE_NODE_SPANS: 'false',
    N8N_OTEL_TRACES_INJECT_OUTBOUND: 'false',
  })
  const workflow = await instance.deploy([nodes.hook(), mock.node('quiet')])
  await workflow.call()
  await instance.must('POST', `/workflows/${workflow.id}/run`, {mode: 'manual'})
  await workflow.reach('success', 2)

  expect(outline(await finalSpans())).toEqual(['webhook: success'])
  expect(mock.hits('quiet').map(({headers}) => headers.traceparent)).toEqual([undefined, undefined])
})

test('with tracing off, no trace is passed on', async () => {
  const {instance, finalSpans} = await traced({N8N_OTEL_ENABLED: 'false'})
  await callTraced(await instance.deploy([nodes.hook(), mock.node('off')]))

  expect(mock.hits('off')[0].headers.traceparent).toBeUndefined()
  expect(await finalSpans()).toEqual([])
})

test('a collector that refuses costs no execution, and one line when it goes and one when it is back', async () => {
  const {instance, collector} = await traced()
  const workflow = await instance.deploy([nodes.hook()])
  for (const [round, status] of [401, 401, 200].entries()) {
    collector.status = status
    expect((await workflow.call()).status).toBe(200)
    await until(() => collector.requests.length > round)
  }

  await until(() => instance.log.includes('The collector takes spans again'))
  expect(instance.log.match(/Spans are being lost.*/g)).toEqual([expect.stringContaining('Unauthorized')])
})

test('a shutdown does not wait for a collector that never answers', async () => {
  const {instance, collector} = await traced()
  collector.status = 0
  await (await instance.deploy([nodes.hook()])).call()
  await instance.halt('SIGTERM')

  expect(instance.log).toContain('The last spans may be lost')
})
