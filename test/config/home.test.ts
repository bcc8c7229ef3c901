import {chmodSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {ensureKey} from '../../src/lib/config/home.js'
import {readSettings} from '../../src/lib/config/settings.js'
import {Vault} from '../../src/lib/runtime/credentials/vault.js'
import {openDatabase} from '../../src/lib/store/open.js'
import {createLogger} from '../../src/lib/support/log.js'

/** A data folder that someone else has made. */
function prepared() {
  const home = mkdtempSync(join(tmpdir(), 'baton-home-'))
  onTestFinished(() => rmSync(home, {recursive: true}))
  chmodSync(home, 0o755)
  const settings = readSettings({BATON_HOME: home})
  const open = async () => {
    const database = await openDatabase(settings.database, createLogger({level: 'silent', format: 'text'}))
    onTestFinished(() => database.close())
    return database
  }
  return {home, settings, open}
}

test.each(['', '\uFEFF \r\n'])('a key file that holds %j is refused', async (content) => {
  const {home, settings, open} = prepared()
  for (const name of ['api-key', 'encryption-key']) writeFileSync(join(home, name), content)
  expect(() => ensureKey(settings, 'apiKey')).toThrow('api-key is empty')
  const database = await open()
  await expect(Vault.open(database, ensureKey(settings, 'encryptionKey'))).rejects.toThrow(/is empty.*delete it/)
  await Vault.open(database, 'real')
  await expect(Vault.open(database, '')).rejects.toThrow(/is empty.*this database's key/)
  for (const name of ['BATON_API_KEY_FILE', 'N8N_ENCRYPTION_KEY_FILE']) {
    expect(() => readSettings({[name]: join(home, 'api-key')})).toThrow(`${name} names an empty file`)
  }
})

test("the database and the keys are their owner's alone, whether they are new or were left open", async () => {
  const {home, settings, open} = prepared()
  const expected = ['api-key', 'baton.sqlite', 'baton.sqlite-shm', 'baton.sqlite-wal']
  for (const _boot of ['first', 'later']) {
    await open()
    ensureKey(settings, 'apiKey')
    const modes = readdirSync(home).map((name) => [name, statSync(join(home, name)).mode & 0o777])
    expect(modes).toEqual(expected.map((name) => [name, 0o600]))
    for (const name of expected) chmodSync(join(home, name), 0o664)
  }
})

test('a key from the environment needs no data folder', () => {
  const settings = readSettings({BATON_HOME: '/dev/null/.baton', N8N_ENCRYPTION_KEY: 'given'})
  expect(ensureKey(settings, 'encryptionKey')).toBe('given')
})

test('the database may be a link to another folder', async () => {
  const {home, open} = prepared()
  mkdirSync(join(home, 'disk'))
  symlinkSync(join(home, 'disk/data'), join(home, 'baton.sqlite'))
  await open()
  expect(statSync(join(home, 'disk/data-wal')).mode & 0o777).toBe(0o600)
})
