import pg from 'pg'
import {afterAll, beforeAll, beforeEach, expect, test} from 'vitest'
import {callOut, withoutClaim} from '../../support/outside.js'
import {describeWith, type Service, startPostgres} from '../../support/services.js'
import {itemsOf} from '../../support/workflows.js'

const ATTACK = `x'); DROP TABLE "odd ""table"; --`
const table = {__rl: true, mode: 'name', value: 'odd "table'}
const columns = {mappingMode: 'autoMapInputData', matchingColumns: ['id']}

describeWith('postgres', 'the Postgres node', () => {
  let server: Service
  let client: pg.Client
  const credential = () => ({host: '127.0.0.1', port: server.port})
  const run = (parameters, input = [{}], more = {}, version = 2.6) =>
    callOut(
      `postgres@${version}`,
      {table, ...parameters},
      {items: itemsOf(...input), credential: credential(), ...more},
    )
  const query = (text: string, queryReplacement?: string, input?, more?) =>
    run({operation: 'executeQuery', query: text, options: {queryReplacement}}, input, more)
  const names = async () =>
    (await client.query('SELECT name FROM "odd ""table" ORDER BY id')).rows.map(({name}) => name)

  beforeAll(async () => {
    server = await startPostgres()
    client = new pg.Client({...credential(), user: 'postgres'})
    await client.connect()
  })
  beforeEach(async () => {
    await client.query(`DROP TABLE IF EXISTS "odd ""table";
      CREATE TABLE "odd ""table" (id int PRIMARY KEY, name text, doc jsonb, tags text[]);
      INSERT INTO "odd ""table" VALUES (1, 'one'), (2, 'two')`)
  })
  afterAll(async () => {
    await client.end()
    await server.remove()
  })

  test('inserts, updates, upserts, selects and deletes, with values that stay values', async () => {
    const row = {id: 3, name: ATTACK, doc: [{a: 1}], tags: ['a,b', '"']}
    const where = {values: [{column: 'name', value: ATTACK}]}
    expect((await run({columns}, [row])).json).toEqual([row])
    await run({operation: 'update', columns}, [{id: 1, name: ATTACK}])
    await run({operation: 'upsert', columns}, [
      {id: 2, name: 'deux'},
      {id: 4, name: 'four'},
    ])
    const sort = {values: [{column: 'id', direction: 'DESC'}]}
    expect((await run({operation: 'select', where, sort, options: {outputColumns: ['id']}})).json).toEqual([
      {id: 3},
      {id: 1},
    ])
    expect((await run({operation: 'deleteTable', deleteCommand: 'delete', where})).json).toEqual([{success: true}])
    expect(await names()).toEqual(['deux', 'four'])
  })

  test("an item's key and a chosen column are only ever names", async () => {
    expect((await run({columns}, [{id: 3, [ATTACK]: 1}])).error?.message).toMatch(/has no column/)
    expect((await run({operation: 'select', sort: {values: [{column: ATTACK}]}})).error?.message).toMatch(
      /does not exist/,
    )
    expect(await names()).toEqual(['one', 'two'])
  })

  test('query parameters reach the server apart from the query, each whole and with its type', async () => {
    const text = `SELECT $1 a, $2 b, '$1;' c, current_query() LIKE '%DR' || 'OP%' inlined -- $3`
    const {json} = await query(text, '={{ $json.a }},{{ $json.b }}', [{a: `${ATTACK}, y`, b: 2}])
    expect(json).toEqual([{a: `${ATTACK}, y`, b: 2, c: '$1;', inlined: false}])
  })

  test('several statements share their parameters, and fail together', async () => {
    const list = `={{ ['odd "table', [1, 2], 'new'] }}`
    const {error} = await query('UPDATE $1:name SET name = $3 WHERE id IN ($2:csv); SELECT 1 / 0', list)
    expect([error?.message, await names()]).toEqual(['division by zero', ['one', 'two']])
    await query('UPDATE $1:name SET name = $3 WHERE id IN ($2:csv); SELECT 1', list)
    expect(await names()).toEqual(['new', 'new'])
  })

  test('updating a row that does not exist fails, and undoes the items before it', async () => {
    const {error} = await run(
      {operation: 'update', columns},
      [1, 9].map((id) => ({id, name: 'new'})),
    )
    expect([error?.context.itemIndex, await names()]).toEqual([1, ['one', 'two']])
  })

  test('version 2.7 gives a date as its text, and a large number as text too', async () => {
    const {json} = await run({operation: 'executeQuery', query: `SELECT date '2024-01-02' d, 1::int8 n`}, [{}], {}, 2.7)
    expect(json).toEqual([{d: '2024-01-02', n: '1'}])
  })

  test("an author's own template interpolates", async () => {
    expect((await query('SELECT {{ $json.n }} + 1 AS n', undefined, [{n: 1}, {n: 2}])).json).toEqual([{n: 2}, {n: 3}])
  })

  test.for([
    ['single', ['one', 'two']],
    ['transaction', ['one', 'two']],
    ['independently', ['one', 'two', 'before', 'after']],
  ])('batching as %s keeps %j when an item fails', async ([queryBatching, kept]) => {
    const input = [{id: 3, name: 'before'}, {id: 1}, {id: 4, name: 'after'}]
    const {items} = await run({columns, options: {queryBatching}}, input, {node: {onError: 'continueRegularOutput'}})
    expect(items.filter(({json}) => json.error)).toMatchObject([{pairedItem: {item: 1}}])
    expect(await names()).toEqual(kept)
  })

  test.for(['BEGIN', 'BEGIN; SELECT 1 / 0'])(
    'a transaction left open by "%s" does not reach the next run',
    async (text) => {
      await query(text)
      await run({columns}, [{id: 3, name: 'three'}])
      expect(await names()).toEqual(['one', 'two', 'three'])
    },
  )

  test('a stop ends a running query, and nothing is written without the claim', async () => {
    const stop = new AbortController()
    const sleeping = query('SELECT pg_sleep(600)', undefined, undefined, {host: {signal: stop.signal}})
    await expect
      .poll(async () => (await client.query(`SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'`)).rowCount)
      .toBe(1)
    stop.abort()
    expect((await sleeping).error).toBeDefined()
    await run({columns}, [{id: 3}], {host: withoutClaim})
    expect(await names()).toEqual(['one', 'two'])
  })

  test('version 1 writes the listed fields of each item', async () => {
    await run({table: table.value, columns: 'id:int, name'}, [{id: '3', name: 'three', other: 1}], {}, 1)
    await run({table: table.value, operation: 'update', columns: 'name'}, [{id: 1, name: 'uno'}], {}, 1)
    expect(await names()).toEqual(['uno', 'two', 'three'])
  })
})
