import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {afterAll, describe, expect, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {CHECKPOINT_PAGES} from '../../src/lib/store/drivers/wal-checkpointer.js'
import {openDatabase} from '../../src/lib/store/open.js'
import {change, row, rows} from '../../src/lib/store/sql.js'
import {createLogger} from '../../src/lib/support/log.js'
import {storeContract} from './contract.js'

const home = mkdtempSync(join(tmpdir(), 'baton-store-'))
afterAll(() => rmSync(home, {recursive: true}))

describe('the store on SQLite', () => storeContract(() => ({BATON_HOME: home})))

test('a full database refuses new work, keeps results waiting, and is undamaged', async () => {
  const settings = readSettings({BATON_HOME: join(home, 'full')})
  const database = await openDatabase(settings.database, createLogger({level: 'silent', format: 'text'}))
  const store = (id: string) => () => change('INSERT INTO baton_variable VALUES (?, ?, ?)', id, id, 'x'.repeat(99_000))
  // SQLite answers a write past this limit exactly as it does one to a full disk.
  await database.read(() => row('PRAGMA max_page_count = 1'))
  const result = database.writePatiently(store('result'))
  await expect(database.write(store('refused'))).rejects.toMatchObject({
    code: 'database-away',
    message: expect.stringMatching(/full/),
  })
  expect(database.isWritable).toBe(false)
  await database.read(() => row('PRAGMA max_page_count = 100000'))
  await result
  expect(await database.read(() => rows('SELECT id FROM baton_variable'))).toEqual([{id: 'result'}])
  expect(await database.read(() => row('PRAGMA integrity_check'))).toEqual({integrity_check: 'ok'})
  await database.close()
})

test('the write-ahead log starts over while two processes keep writing, and no write is lost', async () => {
  const {database: settings} = readSettings({BATON_HOME: join(home, 'busy')})
  const open = () => openDatabase(settings, createLogger({level: 'silent', format: 'text'}))
  const [one, other] = [await open(), await open()]
  let count = 0
  const store = (database, length: number) => {
    const id = `${++count}`
    return database.write(() => change('INSERT INTO baton_variable VALUES (?, ?, ?)', id, id, 'x'.repeat(length)))
  }
  const logPages = async () => (await one.read(() => row('PRAGMA wal_checkpoint(NOOP)'))).log
  await store(one, CHECKPOINT_PAGES * 4096)
  expect(await logPages()).toBeGreaterThan(CHECKPOINT_PAGES)

  await expect
    .poll(async () => Promise.all([store(one, 1), store(other, 1)]).then(logPages))
    .toSatisfy((pages) => pages > 0 && pages < CHECKPOINT_PAGES)
  expect(await other.read(() => row('SELECT count(*) AS count FROM baton_variable'))).toEqual({count})
  expect(await other.read(() => row('PRAGMA integrity_check'))).toEqual({integrity_check: 'ok'})
  await Promise.all([one.close(), other.close()])
})
