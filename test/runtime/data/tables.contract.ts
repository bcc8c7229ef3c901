import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {expect, onTestFinished, test} from 'vitest'
import {readSettings} from '../../../src/lib/config/settings.js'
import type {Comparison, Filter, NewColumn, RowSearch, Values} from '../../../src/lib/engine/tables.js'
import {StoredTables} from '../../../src/lib/runtime/data/tables/stored-tables.js'
import {openDatabase} from '../../../src/lib/store/open.js'
import {row} from '../../../src/lib/store/sql.js'
import {createLogger} from '../../../src/lib/support/log.js'
import {TestClock} from '../../helpers/clock.js'

export const silent = createLogger({level: 'silent', format: 'text'})
export const STOCK: NewColumn[] = [
  {name: 'item', type: 'string'},
  {name: 'count', type: 'number'},
  {name: 'fresh', type: 'boolean'},
  {name: 'due', type: 'date'},
]
const stock = {name: 'Stock'}

const where = (columnName: string, condition: Comparison, value?: unknown): Filter => ({
  type: 'and',
  filters: [{columnName, condition, value}],
})
const setting = (filter: Filter, data: Values) => ({filter, data, returnData: true})

/** The SQLite and PostgreSQL test files each call this with what gives the settings of an empty database. */
export function tablesContract(variables: () => Record<string, string>) {
  /** Two connections stand for two workers. */
  async function open(rows: Values[] = [], more = {}) {
    const home = mkdtempSync(join(tmpdir(), 'baton-tables-'))
    const settings = readSettings({BATON_HOME: home, ...variables(), ...more})
    const databases = [await openDatabase(settings.database, silent), await openDatabase(settings.database, silent)]
    onTestFinished(async () => {
      await Promise.all(databases.map((database) => database.close()))
      rmSync(home, {recursive: true})
    })
    const [tables, other] = databases.map((database) => new StoredTables({settings, database, clock: new TestClock()}))
    await tables.create('Stock', STOCK)
    await tables.insert(stock, rows)
    const ids = async (search: RowSearch) => (await tables.rows(stock, search)).map(({id}) => id)
    return {tables, other, ids, database: databases[0]}
  }

  test('simultaneous upserts from two workers make one row for each key', async () => {
    const {tables, other} = await open()
    const upserts = Array.from({length: 40}, (_, count) => {
      const item = `key ${count % 5}`
      return (count % 2 ? tables : other).upsert(stock, setting(where('item', 'eq', item), {item, count}))
    })
    await Promise.all(upserts)
    const rows = await tables.rows(stock, {})
    expect(rows.map(({id}) => id)).toEqual([1, 2, 3, 4, 5])
    expect(new Set(rows.map(({item}) => item)).size).toBe(5)
  })

  test('two workers that create a table if it is missing get the same one', async () => {
    const {tables, other} = await open()
    const made = await Promise.all(
      [tables, other, tables, other].map((each) => each.create('New', [], {acceptsExisting: true})),
    )
    expect(new Set(made.map(({id}) => id)).size).toBe(1)
    await expect(other.rename(stock, 'New')).rejects.toThrow('already a data table "New"')
  })

  test('a bad row stores none of its insert, and spoils no write beside it', async () => {
    const {tables} = await open()
    const [bad] = await Promise.allSettled([
      tables.insert(stock, [{item: 'a'}, {count: 'many'}]),
      tables.insert(stock, [{item: 'b'}]),
    ])
    expect(bad.reason.message).toBe('The column "count" holds numbers, and "many" is not one.')
    expect(await tables.rows(stock, {})).toMatchObject([{id: 1, item: 'b'}])
  })

  test('an id never returns, after a delete or a clear', async () => {
    const {tables} = await open([{}, {}])
    await tables.deleteRows(stock, {filter: where('id', 'eq', 2), returnData: false})
    expect(await tables.insert(stock, [{}])).toMatchObject([{id: 3}])
    expect(await tables.clear(stock)).toBe(2)
    expect(await tables.insert(stock, [{}])).toMatchObject([{id: 4}])
  })

  test('no write changes the revision', async () => {
    const {tables, database} = await open([{item: 'a'}])
    await tables.update(stock, setting(where('id', 'eq', 1), {count: 1}))
    await tables.delete(stock)
    expect(await database.read(() => row('SELECT revision FROM baton_state'))).toEqual({revision: 0})
  })

  test('names and values that look like SQL stay text', async () => {
    const {tables} = await open([], {DB_TABLE_PREFIX: 'own_'})
    const name = `x"; DROP TABLE baton_table; -- ?`
    const value = `'); DELETE FROM baton_table; -- ? $1 FOR UPDATE`
    await tables.create(
      name,
      ['select', 'baton_table', 'constructor', 'c2'].map((each) => ({name: each, type: 'string'})),
    )
    await tables.insert({name}, [{select: value, c2: 'two'}, {}])
    expect(await tables.rows({name}, {filter: where('select', 'eq', value)})).toMatchObject([
      {select: value, baton_table: null, constructor: null, c2: 'two'},
    ])
    for (const search of [{filter: where('1 = 1 OR id', 'eq', 1)}, {order: {by: 'id; --', isDescending: false}}])
      await expect(tables.rows({name}, search)).rejects.toThrow('has no column')
    await expect(tables.addColumn({name}, {name: 'a"b', type: 'string'})).rejects.toThrow('cannot name a column')
  })

  test('values come back as they went in, and long texts with one start are told apart', async () => {
    const long = Array.from({length: 4000}, (_, at) => String.fromCodePoint(0x4e00 + ((at * 7919) % 20_000))).join('')
    const rows = [
      {item: `${long}a`, count: 0.1 + 0.2, fresh: true, due: '1969-07-20T20:17:40.123Z'},
      {item: `${long}b`, count: 1e21, fresh: false, due: null},
      {item: '007', count: 2 ** 53 + 2, fresh: null, due: null},
    ]
    const {tables, ids} = await open(rows)
    expect(await tables.rows(stock, {})).toMatchObject(rows)
    expect(await ids({filter: where('item', 'eq', `${long}b`)})).toEqual([2])
    expect(await ids({filter: where('count', 'eq', 0.1 + 0.2)})).toEqual([1])
    expect(await ids({filter: where('id', 'lt', 1.5)})).toEqual([1])
  })

  test('a pattern knows only %, and ignores case in any script when asked to', async () => {
    const {ids} = await open(['Äpfel', 'äPFEL\nrot', 'a_b', 'a*[b]?.\\', null].map((item) => ({item})))
    const matches = (condition: Comparison, value: string) => ids({filter: where('item', condition, value)})
    expect(await matches('like', 'Äp')).toEqual([1])
    expect(await matches('ilike', 'äpfel')).toEqual([1, 2])
    expect(await matches('ilike', 'Ä%T')).toEqual([2])
    expect(await matches('like', '_')).toEqual([3])
    for (const special of ['*', '[b]', '?', '.', '\\']) expect(await matches('ilike', special)).toEqual([4])
  })

  test('a search looks in texts, numbers and dates', async () => {
    const {ids} = await open([{item: 'Room 10'}, {count: 10}, {due: '2031-02-20T12:30:00Z'}, {count: 2.5}])
    expect(await ids({search: '10'})).toEqual([1, 2])
    expect(await ids({search: '2031-02-20T12:30'})).toEqual([3])
    expect(await ids({search: 'room'})).toEqual([1])
  })

  test('null sorts first, text by code point, and equal rows by id', async () => {
    const {ids} = await open(['b', null, 'B', 'b', 'a'].map((item) => ({item})))
    expect(await ids({order: {by: 'item', isDescending: false}})).toEqual([2, 3, 5, 1, 4])
    expect(await ids({order: {by: 'item', isDescending: true}})).toEqual([1, 4, 5, 3, 2])
  })

  test('a missing value in a condition picks no empty cell, as null does', async () => {
    const {ids} = await open([{item: 'a', fresh: true}, {item: ''}, {}])
    expect(await ids({filter: where('item', 'eq', undefined)})).toEqual([])
    expect(await ids({filter: where('item', 'eq', null)})).toEqual([3])
    expect(await ids({filter: where('item', 'isEmpty')})).toEqual([2, 3])
    expect(await ids({filter: where('fresh', 'eq', 'true')})).toEqual([1])
  })

  test('growth past the size limit is refused, and deleting makes room', async () => {
    const {tables} = await open([{item: 'x'.repeat(100)}], {N8N_DATA_TABLES_MAX_SIZE_BYTES: '300'})
    await tables.create('Other', STOCK)
    const first = where('id', 'eq', 1)
    const refusal = /300 bytes.*N8N_DATA_TABLES_MAX_SIZE_BYTES/
    await expect(tables.insert({name: 'Other'}, [{item: 'x'.repeat(100)}])).rejects.toThrow(refusal)
    await expect(tables.update(stock, setting(first, {item: 'ü'.repeat(150)}))).rejects.toThrow(refusal)
    await tables.update(stock, setting(first, {item: 'ü'}))
    expect(await tables.get(stock)).toMatchObject({rowCount: 1, sizeBytes: 7 * 8 + 2})
    await tables.insert({name: 'Other'}, [{item: 'x'.repeat(100)}])
    await tables.deleteRows(stock, {filter: first, returnData: false})
    expect(await tables.get(stock)).toMatchObject({rowCount: 0, sizeBytes: 0})
  })

  test("another worker sees a change of columns at once, and a new column has none of an old one's values", async () => {
    const {tables, other} = await open([{item: 'a', count: 1}])
    await other.rows(stock, {})
    const [item, count] = (await tables.get(stock)).columns
    await tables.deleteColumn(stock, item.id)
    await tables.addColumn(stock, {name: 'item', type: 'number'})
    await tables.changeColumn(stock, count.id, {name: 'amount'})
    expect(await other.rows(stock, {})).toMatchObject([{item: null, amount: 1}])
    expect((await other.get(stock)).sizeBytes).toBe(7 * 8)
  })

  test('a table is found by its id, then its exact name, then its name in any case', async () => {
    const {tables} = await open()
    const {id} = await tables.get({id: 'elsewhere', name: 'stock'})
    const upper = await tables.create('STOCK', [])
    expect((await tables.get({id, name: 'STOCK'})).name).toBe('Stock')
    expect((await tables.get({name: 'STOCK'})).id).toBe(upper.id)
    await expect(tables.get({name: 'stock'})).rejects.toThrow('could be "Stock" or "STOCK"')
  })
}
