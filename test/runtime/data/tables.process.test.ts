import {beforeAll} from 'vitest'
import {describeWith, type Service, startPostgres} from '../../helpers/services.js'
import {tablesContract} from './tables.contract.js'

describeWith('postgres', 'data tables on PostgreSQL', () => {
  let postgres: Service
  let schemas = 0
  beforeAll(async () => {
    postgres = await startPostgres()
    return () => postgres.remove()
  })

  tablesContract(() => ({...postgres.env, DB_POSTGRESDB_SCHEMA: `schema_${schemas++}`}))
})
