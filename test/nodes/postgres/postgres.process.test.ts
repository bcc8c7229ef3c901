import fc from 'fast-check'
import pg from 'pg'
import {afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi} from 'vitest'
import {Resources} from '../../../src/lib/support/resources.js'
import {callOut, withoutClaim} from '../../helpers/outside.js'
import {describeWith, type Service, startPostgres} from '../../helpers/services.js'
import {itemsOf} from '../../helpers/workflows.js'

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

  /** The values come from the item, as a user's do. */
  const withValues = (text: string, ...values) => query(text, '={{ $json.values }}', [{values}])

  test.for([
    ['={{ $json.text }},{{ 2 }}', 'x, y', 2],
    ["={{ '' }},{{ $json.text }}", '', 'x, y'],
    ['={{ $json.text }}', 'x', 'y'],
    ['={{ [1, 2] }},{{ 3 }}', '[1,2]', 3],
    ['=fixed, %{{ $json.text }}%', 'fixed', '%x, y%'],
    ["='{{ 1 }}' and '{{ 2 }}'", 1, 2],
  ])('the parameters %s are %j and %j', async ([parameters, a, b]) => {
    expect((await query('SELECT $1 a, $2 b', parameters, [{text: 'x, y'}])).json).toEqual([{a, b}])
  })

  test.for([
    [`SELECT $1 IS NULL OR concat($1, 'b') = 'ab' v`, ['a'], true],
    ['SELECT (INTERVAL $1)::text v', ['3 days'], '3 days'],
    [`SELECT (INTERVAL '$2 days')::text v`, ['a', -30], '-30 days'],
    [`PREPARE p AS SELECT ($1 * INTERVAL '1 day')::text v; EXECUTE p(2)`, [], '2 days'],
    ['SELECT 1-$1 v', [-1], 2],
    ['SELECT $1^2 v', [3], 9],
    ['SET LOCAL TIME ZONE $1; SELECT current_setting($2) v', ['Asia/Tokyo', 'TimeZone'], 'Asia/Tokyo'],
    [`SELECT $1 || ' costs $100' v -- $1 $2`, ['tea'], 'tea costs $100'],
    [
      'CREATE FUNCTION pg_temp.f(int) RETURNS int LANGUAGE sql AS $$ SELECT $1 + 1 $$; SELECT pg_temp.f($1 * 10) v',
      [2],
      21,
    ],
    [`SELECT text '42' = $1 v`, [42], true],
    [`SELECT; SELECT text '42' = $1 v`, [42], true],
    ['SELECT 2 = ANY($1) v', [[2, 4]], true],
    ['SELECT 4 IN ($1:csv) v', [[2, 4]], true],
    ['SELECT 4 IN ($1:csv) v', [2, 4], true],
    ['SELECT 2 = ANY($1) v', [[]], false],
    ['SELECT gen_random_uuid() = ANY($1) v', [['00000000-0000-0000-0000-000000000001']], false],
    ['SELECT $1::jsonb v', [['a', {b: 1}]], ['a', {b: 1}]],
    ['SELECT $1::jsonb v', ['a', {b: 1}], ['a', {b: 1}]],
    ['SELECT 4 = ANY($1) v', [2, 4], true],
    ['SELECT jsonb_array_length($1) v', [['a', 1]], 2],
    ['SELECT $2::jsonb || to_jsonb(n) v FROM unnest($1) n', [[1], ['a']], ['a', 1]],
    [
      'INSERT INTO $1~(id, doc, tags) VALUES (3, $2, $2) RETURNING doc = to_jsonb(tags) v',
      [table.value, ['a"\\']],
      true,
    ],
    [`SELECT encode($1, 'hex') v`, [{type: 'Buffer', data: [0, 255]}], '00ff'],
    ['SELECT $1::interval::text v', [{days: 1, hours: -2}], '1 day -02:00:00'],
  ])('%s takes %j', async ([text, values, v]) => {
    const {json, error} = await withValues(text, ...values)
    expect(error?.message ?? json.at(-1)).toEqual({v})
  })

  test.for([
    [`SELECT '%$1%'`, /\$1 stands inside quotes/],
    [`SELECT E'\\'$1'`, /\$1 stands inside quotes/],
    [`SELECT E'a'\n'\\' $1 '`, /\$1 stands inside quotes/],
    ['SELECT $é$ $1 $é$', /\$1 stands inside quotes/],
    ['SELECT 1 "$1"', /\$1 stands inside quotes/],
    ['DO $$ $1 $$ LANGUAGE plperl', /\$1 stands inside quotes/],
    [`SET LOCAL standard_conforming_strings = off; SELECT 'a\\' $1 '`, /\$1 stands inside quotes/],
    [`DO 'BEGIN PERFORM $1#; END'`, /\$1 stands inside quotes/],
    [`DO $$ BEGIN EXECUTE 'SELECT $1:value'; END $$`, /\$1 stands inside quotes/],
    [`SELECT query_to_xml('SELECT ''$1#''', true, true, '')`, /\$1 stands inside quotes/],
    ['SELECT $1:raw', /would put text/],
    ['SELECT $1:value', /would put text/],
    [`SELECT INTERVAL '$2 days'`, /uses \$2, but has only 1/],
    [`SELECT '$2 days'::interval`, /uses \$2, but has only 1/],
  ])('%j is refused for text', async ([text, message]) => {
    expect((await withValues(text, 'a')).error?.message).toMatch(message)
  })

  test("an option keeps '$1' as it is written", async () => {
    const options = {queryReplacement: 'a', treatQueryParametersInSingleQuotesAsText: true}
    expect((await run({operation: 'executeQuery', query: `SELECT '$1' || $1 v`, options})).json).toEqual([{v: '$1a'}])
  })

  test.for(['on', 'off'])('text stays text with standard_conforming_strings %s', async (setting) => {
    const text = `SET LOCAL standard_conforming_strings = ${setting};
      DO $$ BEGIN PERFORM set_config('test.text', $1, true); END $$;
      SELECT $1 a, '$1:value' b, E'$1#' c, $1:json::json #>> '{}' d, (ARRAY[$2:csv])[1] e, (SELECT unnest($2)) f,
        ($2::text[])[1] g, $3::json ->> 'k' h, current_setting('test.text') i /* /* */ $1 */ -- $1`
    const pieces = fc.constantFrom("'", '\\', '"', '$$', '$1', '\n', '--', '*/', ';', ',', 'é', 'a')
    await fc.assert(
      fc.asyncProperty(fc.string({unit: pieces, maxLength: 6}), async (value) => {
        const {json, error} = await withValues(text, value, [value], {k: value})
        expect(error?.message ?? Object.values(json.at(-1))).toEqual(Array(9).fill(value))
      }),
      {seed: 1, numRuns: 60},
    )
  })

  test('a character that PostgreSQL cannot store is named', async () => {
    expect((await withValues('SELECT $1', 'a\0')).error?.message).toMatch(/U\+0000/)
  })

  test.for([2.6, 2.7])('what version %s reads, it inserts unchanged, in any time zone', async (version) => {
    vi.stubEnv('TZ', 'Europe/Berlin')
    onTestFinished(() => vi.unstubAllEnvs())
    const values = {
      bytea: ['\\x00ff10'],
      date: ['2030-03-01', '-infinity', '0044-03-15 BC'],
      timestamp: ['2030-03-31 02:30:00.000001', '1800-01-01', 'infinity'],
      timestamptz: ['2030-03-01 10:00:00.123456+05', '12000-01-01Z'],
      interval: ['1 year -2 days 03:04:05.000006', '0'],
      float8: ['NaN', '-Infinity'],
      numeric: ['12345678901234567890.1'],
      point: ['(1,2)'],
      circle: ['<(1,2),3>'],
      jsonb: ['"text"', '[1]'],
    }
    const fields = Object.entries(values)
      .flatMap(([type, texts]) => texts.map((text) => `'${text}'::${type}`))
      .flatMap((value, n) => [`${value} v${n}`, `ARRAY[${value}, NULL] list${n}`])
    await client.query(`DROP TABLE IF EXISTS kinds; CREATE TABLE kinds AS SELECT ${fields}`)
    const {json} = await run({operation: 'select', table: 'kinds'}, [{}], {}, version)
    expect((await run({table: 'kinds', columns}, json, {}, version)).error).toBeUndefined()
    const {rows} = await client.query('SELECT kinds::text FROM kinds')
    expect(rows).toEqual([rows[0], rows[0]])
    const day = version === 2.7 ? '2030-03-01' : '2030-03-01T00:00:00.000+01:00'
    expect(json[0]).toMatchObject({v1: day, v2: '-infinity', v7: '2030-03-01T05:00:00.123456Z', v11: 'NaN'})
  })

  test.for([
    ['>', '1.5', [{id: 2}]],
    ['<', 3_000_000_000, [{id: 1}, {id: 2}]],
  ])('a column of whole numbers can be %s %s', async ([condition, value, rows]) => {
    const where = {values: [{column: 'id', condition, value}]}
    expect((await run({operation: 'select', where, options: {outputColumns: ['id']}})).json).toEqual(rows)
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

  test("closing the instance's resources hangs up its connections, idle or busy", async () => {
    const host = {resources: new Resources()}
    const named = `SELECT FROM pg_stat_activity WHERE query LIKE '%/* closing */' AND pid <> pg_backend_pid()`
    const connections = async () => (await client.query(named)).rowCount
    await client.query('SELECT pg_advisory_lock(1)')
    const busy = query('SELECT pg_advisory_xact_lock(1) /* closing */', undefined, undefined, {host})
    await expect.poll(connections).toBe(1)
    await query('SELECT 1 /* closing */', undefined, undefined, {host})
    expect(await connections()).toBe(2)
    await host.resources.close()
    expect((await busy).error).toBeDefined()
    await client.query('SELECT pg_advisory_unlock(1)')
    // Sooner than an idle connection ends by itself.
    await expect.poll(connections, {timeout: 8000}).toBe(0)
  })

  test('version 1 writes the listed fields of each item', async () => {
    await run({table: table.value, columns: 'id:int, name'}, [{id: '3', name: 'three', other: 1}], {}, 1)
    await run({table: table.value, operation: 'update', columns: 'name'}, [{id: 1, name: 'uno'}], {}, 1)
    expect(await names()).toEqual(['uno', 'two', 'three'])
  })
})
