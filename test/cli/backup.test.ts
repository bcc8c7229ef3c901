import {spawn} from 'node:child_process'
import {once} from 'node:events'
import fs, {mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync} from 'node:fs'
import {syncBuiltinESMExports} from 'node:module'
import {tmpdir} from 'node:os'
import {join, relative} from 'node:path'
import {expect, onTestFinished, test, vi} from 'vitest'
import {backUp, restore} from '../../src/lib/cli/backup/backup.js'
import {ensureKey} from '../../src/lib/config/home.js'
import {readSettings} from '../../src/lib/config/settings.js'
import {Vault} from '../../src/lib/runtime/credentials/vault.js'
import {openDatabase} from '../../src/lib/store/open.js'
import {change} from '../../src/lib/store/sql.js'
import {createLogger} from '../../src/lib/support/log.js'
import {BIN, until} from '../helpers/instance.js'

async function stored() {
  const root = mkdtempSync(join(tmpdir(), 'baton-backup-'))
  onTestFinished(() => rmSync(root, {recursive: true}))
  const home = join(root, 'home')
  const settings = readSettings({BATON_HOME: home})
  const database = await openDatabase(settings.database, createLogger({level: 'silent', format: 'text'}))
  await Vault.open(database, ensureKey(settings, 'encryptionKey'))
  await database.write(() => change(`INSERT INTO baton_variable VALUES ('a', 'a', 'landmark')`))
  await database.close()
  mkdirSync(join(home, 'files'))
  writeFileSync(join(home, 'files/one'), 'content')
  return {root, home, settings, file: join(root, 'backups/nightly')}
}

test('a backup that could not be restored fails, and leaves the earlier one', async () => {
  const {root, home, settings, file} = await stored()
  const options = {includeKey: true}
  await Promise.all([backUp(settings, file, options), backUp(settings, file, options)])
  const earlier = readFileSync(file)
  await expect(backUp({...settings, encryptionKey: 'other'}, file, options)).rejects.toThrow('encryption key is not')
  await expect(backUp(settings, join(home, 'encryption-key'), options)).rejects.toThrow('one of its keys')
  await expect(backUp(settings, file, {...options, signal: AbortSignal.abort()})).rejects.toThrow('interrupted')
  await expect(backUp(settings, join(root, 'backups'), options)).rejects.toThrow(/EISDIR.*\.tmp' ->/)
  const database = join(home, 'baton.sqlite')
  const bytes = readFileSync(database)
  const page = bytes.indexOf('landmark') & ~4095
  writeFileSync(database, bytes.fill(0xaa, page, page + 4096))
  await expect(backUp(settings, file, options)).rejects.toThrow(/damaged|malformed/)
  writeFileSync(database, '')
  await expect(backUp(settings, file, {includeKey: false})).rejects.toThrow('stored nothing')
  expect([readdirSync(join(root, 'backups')), readFileSync(file).equals(earlier)]).toEqual([['nightly'], true])
})

test('what a killed backup leaves goes with the next, wherever that writes', async () => {
  const {root, home, settings, file} = await stored()
  // Copying this takes far longer than the test lets it.
  fs.truncateSync(join(home, 'files/one'), 2 ** 31)
  const child = spawn(process.execPath, [BIN, 'backup', file], {env: {BATON_HOME: home}})
  await until(() => readdirSync(join(root, 'backups')).length > 0)
  child.kill('SIGKILL')
  await once(child, 'exit')
  expect(readdirSync(join(home, 'files'))).toHaveLength(2)
  fs.truncateSync(join(home, 'files/one'), 1)
  await backUp(settings, join(root, 'elsewhere'), {includeKey: false})
  expect([readdirSync(join(root, 'backups')), readdirSync(join(home, 'files'))]).toEqual([[], ['one']])
})

test.runIf(process.geteuid() === 0)("root's backup leaves its lock to the data folder's owner", async () => {
  const {home, settings, file} = await stored()
  fs.chownSync(home, 1234, 1234)
  await backUp(settings, file, {includeKey: false})
  expect(fs.statSync(join(home, 'backup.lock')).uid).toBe(1234)
})

test('a backup and a restore sync their files, and the folders that name them', async () => {
  const {root, settings, file} = await stored()
  const synced: string[] = []
  const {open} = fs.promises
  const spy = vi.spyOn(fs.promises, 'open').mockImplementation(async (path, ...rest) => {
    const handle = await open(path, ...rest)
    const name = relative(root, `${path}`)
      .replace(/restoring-\w+/, 'staged')
      .replace(/\.\d+\.tmp/, '.draft')
    return Object.assign(handle, {sync: async () => void synced.push(name)})
  })
  syncBuiltinESMExports()
  onTestFinished(() => {
    spy.mockRestore()
    syncBuiltinESMExports()
  })
  await backUp(settings, file, {includeKey: true})
  expect(synced.splice(0)).toEqual(['', 'backups/nightly.draft', 'backups'])
  await restore(readSettings({BATON_HOME: join(root, 'new')}), file, async () => {})
  const staged = ['baton.sqlite', 'encryption-key', 'files', 'files/one'].map((name) => `new/staged/${name}`)
  expect(synced.toSorted()).toEqual(['', 'new', 'new/staged', ...staged])
})
