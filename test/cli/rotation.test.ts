import {existsSync, readFileSync, writeFileSync} from 'node:fs'
import {join} from 'node:path'
import Sqlite from 'better-sqlite3'
import {expect, test} from 'vitest'
import {resealAll} from '../../src/lib/runtime/credentials/rotation.js'
import {Vault} from '../../src/lib/runtime/credentials/vault.js'
import {nodes} from '../helpers/instance.js'
import {rotate, withSecrets} from './rotation.js'

const keyOf = ({home}) => readFileSync(join(home, 'encryption-key'), 'utf8').trim()

test("two rotations of the home's key keep credentials, saved results and resume URLs", async () => {
  const {instance, expectWhole} = await withSecrets()
  await instance.halt('SIGTERM')
  const old = keyOf(instance)
  await rotate(instance, 'second key')
  const summary = JSON.parse((await rotate(instance, 'third key')).stdout)
  expect(summary).toEqual({rotated: true, credentials: 1, results: 25, keySource: 'home'})
  expect(JSON.parse((await rotate(instance, 'third key')).stdout).rotated).toBe(false)
  expect((await instance.command(['credentials:list'], {env: {N8N_ENCRYPTION_KEY: old}})).code).toBe(2)
  expect([keyOf(instance), existsSync(join(instance.home, 'encryption-key.next'))]).toEqual(['third key', false])
  await expectWhole()
})

test('a rotation is refused beside a server, and with a file that holds no key', async () => {
  const {instance} = await withSecrets()
  expect(await rotate(instance, 'new key')).toMatchObject({code: 1, stderr: expect.stringContaining('is in use')})
  await instance.halt('SIGTERM')
  for (const key of [' ', 'two\nlines'])
    expect(await rotate(instance, key)).toMatchObject({code: 2, stderr: expect.stringContaining('next-key: ')})
})

test('a rotation that fails at its last row leaves the old key working', async () => {
  const {instance, expectWhole} = await withSecrets()
  await instance.halt('SIGTERM')
  const old = keyOf(instance)
  const file = new Sqlite(join(instance.home, 'baton.sqlite'))
  file
    .exec(`INSERT INTO baton_effect (execution_id, place, kind, result) VALUES (999, 'last', 'repeatable', 'v1.a.b.c')`)
    .close()
  expect((await rotate(instance, 'new key')).stderr).toContain('Execution 999 is damaged')
  expect(keyOf(instance)).toBe(old)
  await expectWhole()
})

test("a rotation that ends between its commit and the key's file is finished by the next boot", async () => {
  const {instance, expectWhole} = await withSecrets()
  await instance.halt('SIGTERM')
  const old = keyOf(instance)
  await rotate(instance, 'new key')
  writeFileSync(join(instance.home, 'encryption-key'), old)
  writeFileSync(join(instance.home, 'encryption-key.next'), 'new key\n')
  await expectWhole()
  expect(keyOf(instance)).toBe('new key')
})

test('the old key signs no link of a later execution, and a process that still has it stores nothing', async () => {
  const {instance} = await withSecrets()
  const workflow = await instance.deploy([nodes.hook()])
  const {database, vault: old} = instance.running.core
  await resealAll(database, old, 'new key')
  const vault = await Vault.open(database, 'new key')
  expect(['2', '3'].map((id) => vault.verify(id, 'link', old.sign(id, 'link')))).toEqual([true, false])
  const late = await instance.api('PUT', '/credentials', {name: 'Late', type: 'httpBearerAuth', data: {token: 'a'}})
  expect([late.status, late.body.code]).toEqual([503, 'key-rotated'])
  expect((await workflow.call()).status).toBe(503)
})
