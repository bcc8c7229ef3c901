import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import pg from 'pg'
import {beforeAll, expect, onTestFinished, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {openDatabase} from '../../src/lib/store/open.js'
import {claim, wake} from '../../src/lib/store/queries/admission.js'
import {change, row} from '../../src/lib/store/sql.js'
import {createLogger} from '../../src/lib/support/log.js'
import {describeWith, type Service, startPgBouncer, startPostgres} from '../helpers/services.js'
import {storeContract} from './contract.js'

describeWith('postgres', 'the store on PostgreSQL', () => {
  let postgres: Service
  let variables: Record<string, string>
  beforeAll(async () => {
    const home = mkdtempSync(join(tmpdir(), 'baton-store-'))
    postgres = await startPostgres()
    variables = {...postgres.env, DB_POSTGRESDB_SCHEMA: 'my flows', BATON_HOME: home}
    return () => postgres.remove().then(() => rmSync(home, {recursive: true}))
  })
  async function open(more = {}) {
    const settings = readSettings({...variables, ...more}).database
    const database = await openDatabase(settings, createLogger({level: 'silent', format: 'text'}))
    onTestFinished(() => database.close())
    return database
  }
  async function ask({port}: Service, sql: string) {
    const client = new pg.Client({host: '127.0.0.1', port, user: 'postgres'})
    await client.connect()
    return (await client.query(sql).finally(() => client.end())).rows
  }
  async function expectToWaitOutLock(more = {}) {
    const [operator, worker] = [await open(more), await open({...more, DB_POSTGRESDB_STATEMENT_TIMEOUT: '100'})]
    let tries = 0
    let written: Promise<number>
    await operator.write(function* () {
      yield* change('LOCK baton_variable IN SHARE MODE')
      written = worker.writePatiently(() => {
        tries++
        return change(`INSERT INTO baton_variable VALUES ('a', 'a', 'a')`)
      })
      written.catch(() => (tries = Number.POSITIVE_INFINITY))
      while (tries < 3) yield* row('SELECT pg_sleep(0.02)')
    })
    expect(await written).toBe(1)
  }

  storeContract(() => variables)

  test('a write waits out a lock that outlasts the statement timeout', () => expectToWaitOutLock())

  test('a direct connection prepares its statements', async () => {
    const {count} = await (await open()).read(() => row('SELECT count(*) FROM pg_prepared_statements'))
    expect(count).toBeGreaterThan(0)
  })

  test('a row is claimed and woken by its key, though the statistics say that nothing is queued or waits', async () => {
    const database = await open({DB_POSTGRESDB_SCHEMA: 'plans'})
    const store = (status: string, count: number) =>
      change(`INSERT INTO baton_execution (workflow_id, version_id, mode, status, epoch, priority, created_at, holders, state)
        SELECT 'w', 'v', 'webhook', '${status}', 0, 1, 0, '', '{}' FROM generate_series(1, ${count})`)
    await database.write(() => store('success', 5000))
    await database.write(() => change('ANALYZE baton_execution'))
    const scans = await database.write(function* () {
      yield* store('new', 20)
      yield* store('waiting', 20)
      for (let id = 5001; id <= 5020; id++) {
        const terms = {revision: 0, isLimited: false, usualRecovery: 'off'}
        expect(yield* claim({executionId: `${id}`, epoch: 0}, {id: 'me', label: ''}, terms, 0)).toBeTypeOf('object')
        expect(yield* wake({id: `${id + 20}`, epoch: 0, wake: {kind: 'passThrough'}})).toBeDefined()
      }
      return yield* row(`SELECT pg_stat_get_xact_numscans('baton_execution_pkey'::regclass) AS "byKey"`)
    })
    expect(scans).toEqual({byKey: 40})
  })

  test('a plan that was made for a small table is given up as the table grows', async () => {
    const database = await open({DB_POSTGRESDB_SCHEMA: 'growth'})
    const tableScans = `SELECT pg_stat_get_xact_numscans('baton_variable'::regclass) AS count`
    function* lookUp(times: number) {
      const before = yield* row(tableScans)
      for (let n = 0; n < times; n++) yield* row('SELECT value FROM baton_variable WHERE id = ?', '1')
      return (yield* row(tableScans)).count - before.count
    }
    const scans = await database.write(function* () {
      yield* change(`INSERT INTO baton_variable VALUES ('1', '1', '1')`)
      yield* change('ANALYZE baton_variable')
      const whileSmall = yield* lookUp(10)
      yield* change(`INSERT INTO baton_variable SELECT n, n, n FROM generate_series(2, 2000) AS n`)
      yield* lookUp(1000)
      return [whileSmall, yield* lookUp(10)]
    })
    expect(scans).toEqual([10, 0])
  })

  test('a database that cannot hold all text is refused', async () => {
    await ask(postgres, `CREATE DATABASE narrow ENCODING 'LATIN1' TEMPLATE template0`)
    await expect(open({DB_POSTGRESDB_DATABASE: 'narrow'})).rejects.toMatchObject({
      refusal: 'usage',
      message: expect.stringMatching(/LATIN1.*UTF8/),
    })
  })

  describeWith('pgbouncer', 'behind PgBouncer', () => {
    let pooler: Service
    const pooled = () => ({...pooler.env, DB_POSTGRESDB_SCHEMA: `it's "pooled"`})
    beforeAll(async () => {
      pooler = await startPgBouncer(postgres)
      await Promise.all([1, 2, 3].map(() => ask(pooler, 'SELECT pg_sleep(0.1)')))
      return () => pooler.remove()
    })

    storeContract(() => ({...variables, ...pooled()}))

    test('the statement timeout holds', () => expectToWaitOutLock(pooled()))

    test('a slow statement is not taken for a lost connection', async () => {
      expect(await (await open(pooled())).read(() => row('SELECT 1 AS n FROM pg_sleep(4.5)'))).toEqual({n: 1})
    })

    test("nothing is left in the server's sessions, or in another schema", async () => {
      const sql = `SELECT current_schema() AS schema, to_regclass('baton_state') AS state,
        current_setting('statement_timeout') AS timeout, (SELECT count(*) FROM pg_prepared_statements) AS prepared`
      for (const _session of [1, 2, 3]) {
        expect(await ask(pooler, sql)).toEqual([{schema: 'public', state: null, timeout: '0', prepared: '0'}])
      }
    })
  })
})
