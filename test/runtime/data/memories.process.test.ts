import {beforeAll} from 'vitest'
import {describeWith, type Service, startPostgres} from '../../helpers/services.js'
import {memoriesContract} from './memories.contract.js'

describeWith('postgres', 'memories on PostgreSQL', () => {
  let postgres: Service
  let schemas = 0
  beforeAll(async () => {
    postgres = await startPostgres()
    return () => postgres.remove()
  })

  memoriesContract(() => ({...postgres.env, DB_POSTGRESDB_SCHEMA: `schema_${schemas++}`}))
})
