import {mkdtempSync, rmSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'

test.each([
  ['N8N_PORT', '70000'],
  ['N8N_PORT', '80a'],
  ['EXECUTIONS_MODE', 'cluster'],
  ['EXECUTIONS_DATA_PRUNE', 'maybe'],
  ['GENERIC_TIMEZONE', 'Mars/Olympus'],
  ['DB_TYPE', 'mysqldb'],
  ['DB_TABLE_PREFIX', 'a; DROP'],
  ['NODES_EXCLUDE', 'executeCommand'],
  ['WEBHOOK_URL', 'example.com'],
  ['N8N_TRANSPORT_QUEUE', 'kafka'],
  ['N8N_ENCRYPTION_KEY_FILE', '/no/such/file'],
])('%s=%s is refused by name', (name, value) => {
  expect(() => readSettings({[name]: value})).toThrow(new RegExp(`^${name} `))
})

test('an empty variable counts as unset, and space around a value is ignored', () => {
  const {http, executions} = readSettings({N8N_PORT: '', EXECUTIONS_MODE: 'queue\r', EXECUTIONS_DATA_PRUNE: ' FALSE'})
  expect([http.port, executions.mode, executions.pruning.enabled]).toEqual([5678, 'queue', false])
})

test('a _FILE form is read as an editor saves it, and the plain form wins', () => {
  const folder = mkdtempSync(join(tmpdir(), 'baton-settings-'))
  onTestFinished(() => rmSync(folder, {recursive: true}))
  const file = join(folder, 'key')
  writeFileSync(file, '\uFEFFsecret\r\n')
  expect(readSettings({N8N_ENCRYPTION_KEY_FILE: file}).encryptionKey).toBe('secret')
  expect(readSettings({N8N_ENCRYPTION_KEY_FILE: file, N8N_ENCRYPTION_KEY: 'own'}).encryptionKey).toBe('own')
})

test('the public URL follows the protocol, host, port and path unless it is given', () => {
  const parts = {N8N_PROTOCOL: 'https', N8N_HOST: 'flows.example', N8N_PORT: '443', N8N_PATH: '/team/'}
  expect(readSettings(parts).http.publicUrl).toBe('https://flows.example/team')
  expect(readSettings({...parts, WEBHOOK_URL: 'https://hooks.example/'}).http.publicUrl).toBe('https://hooks.example')
})
