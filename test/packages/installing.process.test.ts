import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {packagesNeededBy} from '../../src/lib/cli/packages/needed.js'
import {readSettings} from '../../src/lib/config/settings.js'
import {operatorOf} from '../commands/operator.js'
import {call, chain, Instance, nodes} from '../helpers/instance.js'
import {describeWith, startRedis} from '../helpers/services.js'
import {acme, fixture} from './installed.js'

const TINY = `exports.Tiny = class {
  description = {name: 'tiny', version: 1, inputs: ['main'], outputs: ['main'], properties: []}
  async execute() { return [this.getInputData()] }
}`

async function create(env = {}) {
  const instance = await Instance.create({npm_config_offline: 'true', ...env})
  onTestFinished(() => instance.remove())
  return {instance, ...operatorOf(instance)}
}

const TITLE = 'a package that is installed is used with no restart'

test(`${TITLE}, in one process`, () => installsBeside([['start']]))
test(`${TITLE}, under the hypervisor`, () => installsBeside([['hypervisor', '--mains', '1', '--workers', '1']]))

describeWith('redis-server', 'with a separate worker', () => {
  test(TITLE, async () => {
    const redis = await startRedis()
    onTestFinished(() => redis.remove())
    await installsBeside([['start'], ['worker']], {
      ...redis.env,
      EXECUTIONS_MODE: 'queue',
      N8N_ENCRYPTION_KEY: 'shared',
    })
  })
})

async function installsBeside(roles: string[][], env = {}) {
  const {instance, file, ok} = await create(env)
  for (const role of roles) await instance.launch(role)
  const run = async (path: string) => (await call(`${instance.url}/webhook/${path}`, {json: {}})).status
  const write = (path: string, node: object) =>
    file(`flows/${path}.json`, {...chain([nodes.hook('lastNode', {path}), node]), id: path})
  // The worker's host is then running, and knows only the first package.
  file('tiny/package.json', {name: 'n8n-nodes-tiny', version: '1.0.0', n8n: {nodes: ['Tiny.node.js']}})
  file('tiny/Tiny.node.js', TINY)
  await ok(['packages:install', './tiny'])
  write('first', {name: 'Tiny', type: 'n8n-nodes-tiny.tiny', typeVersion: 1, parameters: {}})
  await ok(['deploy', 'flows'])
  expect(await run('first')).toBe(200)

  write('second', acme('acme', {text: 'hi'}))
  expect((await instance.command(['deploy', 'flows'])).stderr).toContain('packages:install n8n-nodes-acme')
  await ok(['packages:install', fixture('n8n-nodes-acme')])
  await ok(['deploy', 'flows'])
  expect([await run('second'), await run('first')]).toEqual([200, 200])
  expect(await ok(['packages:install', '--for', 'flows', '--json'])).toBe('[]')
}

test("a folder's packages are those that its nodes and predefined credentials lack, and never a path", async () => {
  const {instance, file, refuses} = await create()
  const needed = (...list: object[]) => {
    file('flows/a.json', chain([nodes.hook(), ...list]))
    return packagesNeededBy(join(instance.home, 'flows'), readSettings(instance.env))
  }
  const typed = (type: string) => ({name: type, type, typeVersion: 1, parameters: {}})
  expect(await needed(acme('acme'), typed('@n8n/n8n-nodes-langchain.agent'), typed('../n8n-nodes-x.y'))).toEqual({
    names: ['n8n-nodes-acme', 'n8n-nodes-base', '@n8n/n8n-nodes-langchain'],
    unknown: ['../n8n-nodes-x'],
  })
  const parameters = {url: 'x', authentication: 'predefinedCredentialType', nodeCredentialType: 'slackApi'}
  expect((await needed(nodes.node('Call', 'httpRequest', 4.2, parameters))).names).toEqual(['n8n-nodes-base'])
  expect((await needed(nodes.set('1'), {...acme('acme'), disabled: true})).names).toEqual([])
  await refuses(['packages:install'], 2, '--for')
})
