import fs, {mkdtempSync, rmSync} from 'node:fs'
import {syncBuiltinESMExports} from 'node:module'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {afterAll, describe, expect, onTestFinished, test, vi} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {CHECKPOINT_PAGES} from '../../src/lib/store/drivers/wal-checkpointer.js'
import {FileStore} from '../../src/lib/store/file-store.js'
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

const openIn = (name: string) =>
  openDatabase(readSettings({BATON_HOME: join(home, name)}).database, createLogger({level: 'silent', format: 'text'}))
const variable =
  (id: string, length = 1) =>
  () =>
    change('INSERT INTO baton_variable VALUES (?, ?, ?)', id, id, 'x'.repeat(length))

test('a result that has no room holds up no write that has', async () => {
  const database = await openIn('nearly-full')
  const {page_count: pages} = await database.read(() => row('PRAGMA page_count'))
  await database.read(() => row(`PRAGMA max_page_count = ${pages + 10}`))
  const large = database.writePatiently(variable('large', 500_000))
  await Promise.all([database.write(variable('call')), database.writePatiently(variable('small'))])
  expect(database.isWritable).toBe(false)
  await database.read(() => row('PRAGMA max_page_count = 100000'))
  await large
  expect(database.isWritable).toBe(true)
  await database.close()
})

test('by default a write resolves only after the log has been synced', async () => {
  const database = await openIn('synced')
  const syncs = []
  const spy = vi.spyOn(fs, 'fdatasync').mockImplementation((descriptor, done) => syncs.push({descriptor, done}))
  syncBuiltinESMExports()
  onTestFinished(() => {
    spy.mockRestore()
    syncBuiltinESMExports()
  })
  const acknowledge = vi.fn()
  const written = database.write(variable('call')).then(acknowledge)
  await expect.poll(() => syncs.length).toBe(1)
  expect(fs.fstatSync(syncs[0].descriptor).ino).toBe(fs.statSync(join(home, 'synced/baton.sqlite-wal')).ino)
  expect(acknowledge).not.toHaveBeenCalled()
  syncs[0].done(null)
  await written
  await database.close()
})

test('a stored file and its folder are synced before its id is given', async () => {
  const [database, folder] = [await openIn('with-files'), join(home, 'with-files/files')]
  const handle = await fs.promises.open(home)
  const synced = []
  const {fsync} = fs
  const {sync} = handle
  vi.spyOn(fs, 'fsync').mockImplementation((descriptor, done) => {
    synced.push(fs.fstatSync(descriptor).ino)
    fsync(descriptor, done)
  })
  vi.spyOn(Object.getPrototypeOf(handle), 'sync').mockImplementation(function () {
    synced.push(fs.fstatSync(this.fd).ino)
    return sync.call(this)
  })
  onTestFinished(() => void vi.restoreAllMocks())
  await new FileStore(database, folder, 'filesystem').write([Buffer.from('content')])
  const paths = [join(folder, '..'), join(folder, fs.readdirSync(folder)[0]), folder]
  expect(synced).toEqual(paths.map((path) => fs.statSync(path).ino))
  await Promise.all([handle.close(), database.close()])
})

test.each(['baton.sqlite', 'baton.sqlite-wal'])('once %s is deleted, no write is acknowledged', async (name) => {
  const database = await openIn(`without-${name}`)
  rmSync(join(home, `without-${name}`, name))
  await expect(database.write(variable('lost'))).rejects.toThrow(`${name} was deleted or replaced`)
  expect(database.isWritable).toBe(false)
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
