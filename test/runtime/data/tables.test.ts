import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {describe, expect, onTestFinished, test, vi} from 'vitest'
import {backUp, restore} from '../../../src/lib/cli/backup/backup.js'
import {ensureKey} from '../../../src/lib/config/home.js'
import {readSettings, type Settings} from '../../../src/lib/config/settings.js'
import {Vault} from '../../../src/lib/runtime/credentials/vault.js'
import {toStored} from '../../../src/lib/runtime/data/tables/cells.js'
import {StoredTables} from '../../../src/lib/runtime/data/tables/stored-tables.js'
import {openDatabase} from '../../../src/lib/store/open.js'
import {TestClock} from '../../helpers/clock.js'
import {STOCK, silent, tablesContract} from './tables.contract.js'

describe('data tables on SQLite', () => tablesContract(() => ({})))

const asDate = (value: unknown) => toStored('sqlite', {name: 'due', type: 'date', sql: 'c1'}, value)

test.each([
  '2031-01-10T09:00',
  '2031-01-10 09:00:00',
  'January 10, 2031 09:00',
  '01/10/2031 9:00 AM',
  'Fri Jan 10 2031 11:00:00 GMT+0200 (Eastern European Standard Time)',
])('the date %s is one instant in any zone of the process', (text) => {
  vi.stubEnv('TZ', 'Asia/Tokyo')
  onTestFinished(() => void vi.unstubAllEnvs())
  expect(asDate(text)).toBe(Date.UTC(2031, 0, 10, 9))
})

test.each(['item 1', 'order 2031', '09:00', '2031-02-30', 1_925_769_600_000])('%s is refused as a date', (value) => {
  expect(() => asDate(value)).toThrow('holds dates')
})

test('a backup brings back tables, and their ids go on', async () => {
  const root = mkdtempSync(join(tmpdir(), 'baton-tables-'))
  onTestFinished(() => rmSync(root, {recursive: true}))
  const [before, after] = ['before', 'after'].map((name) => readSettings({BATON_HOME: join(root, name)}))
  async function open(settings: Settings) {
    const database = await openDatabase(settings.database, silent)
    onTestFinished(() => database.close())
    await Vault.open(database, ensureKey(settings, 'encryptionKey'))
    return new StoredTables({settings, database, clock: new TestClock()})
  }
  const original = await open(before)
  const {id} = await original.create('Stock', STOCK)
  const rows = await original.insert({id}, [{item: 'Fig'}])
  await backUp(before, join(root, 'backup'), {includeKey: true})
  await restore(after, join(root, 'backup'), async () => {})
  const restored = await open(after)
  expect(await restored.rows({id}, {})).toEqual(rows)
  expect(await restored.insert({id}, [{}])).toMatchObject([{id: 2}])
})
