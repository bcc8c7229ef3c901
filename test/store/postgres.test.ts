import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {beforeAll, expect, test} from 'vitest'
import {readSettings} from '../../src/lib/config/settings.js'
import {openDatabase} from '../../src/lib/store/open.js'
import {change, row} from '../../src/lib/store/sql.js'
import {createLogger} from '../../src/lib/support/log.js'
import {describeWith, startPostgres} from '../support/services.js'
import {storeContract} from './contract.js'

describeWith('postgres', 'the store on PostgreSQL', () => {
  let variables: Record<string, string>
  beforeAll(async () => {
    const [postgres, home] = [await startPostgres(), mkdtempSync(join(tmpdir(), 'baton-store-'))]
    variables = {...postgres.env, DB_POSTGRESDB_SCHEMA: 'my flows', BATON_HOME: home}
    return () => postgres.remove().then(() => rmSync(home, {recursive: true}))
  })
  storeContract(() => variables)

  test('a write waits out a lock that outlasts the statement timeout', async () => {
    const open = (more = {}) =>
      openDatabase(readSettings({...variables, ...more}).database, createLogger({level: 'silent', format: 'text'}))
    const [operator, worker] = [await open(), await open({DB_POSTGRESDB_STATEMENT_TIMEOUT: '100'})]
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
    await Promise.all([operator.close(), worker.close()])
  })
})
