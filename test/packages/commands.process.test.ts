import {execFileSync} from 'node:child_process'
import {existsSync, mkdirSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import {afterAll, beforeAll, expect, test} from 'vitest'
import {chain, Instance, nodes} from '../helpers/instance.js'
import {acme, fixture} from './installed.js'

let instance: Instance

beforeAll(async () => {
  instance = await Instance.create({npm_config_offline: 'true'})
})
afterAll(() => instance.remove())

test('a package is installed without its scripts, listed and removed', async () => {
  const file = join(instance.home, 'workflow.json')
  writeFileSync(file, JSON.stringify(chain([nodes.node('Start', 'manualTrigger', 1), acme('acme', {text: 'hi'})])))

  const installed = await instance.command(['packages:install', fixture('n8n-nodes-acme')])
  expect(installed).toMatchObject({code: 0, stdout: 'Installed n8n-nodes-acme@1.2.0, with 6 nodes.\n'})
  expect(installed.stderr).toMatch(/^n8n-nodes-acme@1.2.0, licence: MIT\nInstalling/)
  const root = join(instance.home, 'packages/node_modules/n8n-nodes-acme')
  expect([existsSync(join(root, 'Acme.node.js')), existsSync(join(root, 'script-ran'))]).toEqual([true, false])
  expect(JSON.parse((await instance.command(['packages:list', '--json'])).stdout)).toEqual([
    {name: 'n8n-nodes-acme', version: '1.2.0', license: 'MIT', nodes: 6, credentialTypes: 3},
  ])

  expect((await instance.command(['packages:remove', 'n8n-nodes-acme'])).code).toBe(0)
  const checked = await instance.command(['check', file])
  expect(checked).toMatchObject({code: 1, stdout: expect.stringContaining('baton packages:install n8n-nodes-acme')})
})

test('a tarball shows its licence, and runs its scripts when that is allowed', async () => {
  execFileSync('tar', ['-czf', join(instance.home, 'acme.tgz'), '-C', fixture('.'), 'n8n-nodes-acme'])
  const env = {BATON_PACKAGES: join(instance.home, 'scripted')}
  const installed = await instance.command(['packages:install', './acme.tgz', '--allow-scripts'], {env})
  expect(installed).toMatchObject({code: 0, stderr: expect.stringMatching(/^n8n-nodes-acme@1.2.0, licence: MIT\n/)})
  expect(existsSync(join(env.BATON_PACKAGES, 'node_modules/n8n-nodes-acme/script-ran'))).toBe(true)
})

test('what cannot be hosted is refused, and does not stay', async () => {
  const plain = join(instance.home, 'plain')
  mkdirSync(plain)
  writeFileSync(join(plain, 'package.json'), '{"name": "plain", "version": "1.0.0"}')
  const {code, stderr} = await instance.command(['packages:install', fixture('n8n-nodes-broken'), plain])
  expect(code).toBe(1)
  expect(stderr).toMatch(/n8n-nodes-broken cannot be loaded: a missing piece; plain is not a package of n8n nodes/)
  expect(await instance.command(['packages:remove', 'plain'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('is not installed'),
  })
})
