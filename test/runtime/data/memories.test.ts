import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {describe, expect, onTestFinished, test} from 'vitest'
import {backUp, restore} from '../../../src/lib/cli/backup/backup.js'
import {ensureKey} from '../../../src/lib/config/home.js'
import {readSettings} from '../../../src/lib/config/settings.js'
import {Vault} from '../../../src/lib/runtime/credentials/vault.js'
import {StoredMemories} from '../../../src/lib/runtime/data/memories.js'
import {openDatabase} from '../../../src/lib/store/open.js'
import {TestClock} from '../../helpers/clock.js'
import {found, heard, insert, memoriesContract, say, silent} from './memories.contract.js'

describe('memories on SQLite', () => memoriesContract(() => ({})))

test('a backup brings back sessions and vector stores', async () => {
  const root = mkdtempSync(join(tmpdir(), 'baton-memories-'))
  onTestFinished(() => rmSync(root, {recursive: true}))
  const [before, after] = ['before', 'after'].map((name) => readSettings({BATON_HOME: join(root, name)}))
  async function open(settings) {
    const database = await openDatabase(settings.database, silent)
    onTestFinished(() => database.close())
    await Vault.open(database, ensureKey(settings, 'encryptionKey'))
    return new StoredMemories('w', {settings, database, clock: new TestClock()})
  }
  const original = await open(before)
  await Promise.all([say(original, 'a', 'hi'), insert(original, 'k', {note: [1, 0]})])
  await backUp(before, join(root, 'backup'), {includeKey: true})
  await restore(after, join(root, 'backup'), async () => {})
  const restored = await open(after)
  expect([await heard(restored, 'a'), await found(restored, 'k')]).toEqual([['hi'], ['note']])
})
