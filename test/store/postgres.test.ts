import {mkdtempSync, rmSync} from 'node:fs'
import {tmpdir} from 'node:os'
import {join} from 'node:path'
import {beforeAll} from 'vitest'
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
})
