import {writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {outline, startCollector} from '../../helpers/collector.js'
import {chain, Instance, nodes, startMock} from '../../helpers/instance.js'
import {deployThinker, httpTool, inTurn, startModel, thinkersFolder, use} from '../../packages/thinkers.js'

async function traced(env = {}) {
  const collector = await startCollector()
  const instance = await Instance.create({...collector.env, ...env})
  onTestFinished(() => instance.remove().then(collector.close))
  return {instance, collector}
}

test("the hypervisor's workers send their spans before they exit, and only the primary warns of a variable", async () => {
  const {instance, collector} = await traced({N8N_SENTRY_DSN: 'private'})
  await instance.launch(['hypervisor', '--workers', '1'])
  await (await instance.deploy([nodes.hook()])).call()
  await instance.halt('SIGTERM')

  expect(outline(collector.spans())).toEqual(['webhook: success', '  Hook'])
  expect(collector.spans()[0].resource['n8n.instance.role']).toBe('worker')
  expect(instance.log.match(/N8N_SENTRY_DSN|private/g)).toEqual(['N8N_SENTRY_DSN'])
})

test('execute sends the spans of its run and its sub-workflows before it exits', async () => {
  const {instance, collector} = await traced()
  const workflows = [chain([nodes.called(), nodes.sub('child')]), {...chain([nodes.called()]), id: 'child'}]
  writeFileSync(join(instance.home, 'flow.json'), JSON.stringify(workflows))

  expect(await instance.command(['execute', 'flow.json'], {ownProcess: true})).toMatchObject({code: 0})
  expect(outline(collector.spans())).toEqual([
    'cli: success',
    '  Called',
    '  Sub',
    '  integrated: success',
    '    Called',
  ])
})

test("a root's model and tool have spans beneath its own, and their requests carry the trace", async () => {
  const {instance, collector} = await traced({BATON_PACKAGES: thinkersFolder()})
  const [mock, model] = await Promise.all([startMock(), startModel(inTurn(use('stock', {n: 'private'})))])
  onTestFinished(mock.close)
  await instance.launch()
  await (await deployThinker(instance, 1, model, [httpTool(mock, 'stock')])).ask('private')
  await instance.halt('SIGTERM')

  const spans = collector.spans()
  expect(outline(spans).slice(3)).toEqual(['  Thinker', '    Model', '    stock', '    Model'])
  const [root, asked, tool] = ['Thinker', 'Model', 'stock'].map((name) =>
    spans.find(({attributes}) => attributes['n8n.node.name'] === name),
  )
  expect(asked.attributes).toMatchObject({
    'gen_ai.operation.name': 'chat',
    'gen_ai.request.model': 'small',
    'gen_ai.usage.input_tokens': 100,
    'gen_ai.usage.output_tokens': 7,
  })
  expect(tool.attributes).toMatchObject({'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'stock'})
  expect(model.headers[0].traceparent).toBe(`00-${root.traceId}-${root.id}-01`)
  expect(mock.hits('stock')[0].headers.traceparent).toBe(`00-${root.traceId}-${tool.id}-01`)
  expect(collector.requests.some(({body}) => body.includes('private'))).toBe(false)
})

test.each([true, false])('with N8N_OTEL_ENABLED=%s, that is whether the SDK is loaded', async (isOn) => {
  const {instance} = await traced({N8N_OTEL_ENABLED: `${isOn}`})
  const probe = join(instance.home, 'probe.cjs')
  writeFileSync(
    probe,
    `process.on('exit', () => console.error(Object.keys(require.cache).some((file) => file.includes('@opentelemetry'))))`,
  )
  writeFileSync(join(instance.home, 'flow.json'), JSON.stringify(chain([nodes.called()])))

  const {stderr} = await instance.command(['execute', 'flow.json'], {env: {NODE_OPTIONS: `--require ${probe}`}})
  expect(stderr.trim()).toBe(`${isOn}`)
})
