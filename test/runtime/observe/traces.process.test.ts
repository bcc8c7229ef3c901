import {writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {outline, startCollector} from '../../helpers/collector.js'
import {chain, Instance, nodes} from '../../helpers/instance.js'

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
