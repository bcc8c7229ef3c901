import {join} from 'node:path'
import Sqlite from 'better-sqlite3'
import pg from 'pg'
import type {Instance} from '../test/helpers/instance.js'

export type Sql = (statement: string) => Promise<Record<string, unknown>[]>

/** Works on an instance's database directly, past baton. */
export async function withDatabase<T>({home, env}: Instance, work: (sql: Sql) => Promise<T>): Promise<T> {
  if (env.DB_TYPE !== 'postgresdb') {
    const database = new Sqlite(join(home, 'baton.sqlite'))
    const sql: Sql = async (text) => {
      const statement = database.prepare<[], Record<string, unknown>>(text)
      return statement.reader ? statement.all() : [{...statement.run()}]
    }
    return work(sql).finally(() => database.close())
  }
  const client = new pg.Client({
    host: env.DB_POSTGRESDB_HOST,
    port: Number(env.DB_POSTGRESDB_PORT),
    user: env.DB_POSTGRESDB_USER,
  })
  await client.connect()
  return work(async (text) => (await client.query(text)).rows).finally(() => client.end())
}

/** Copies a workflow's executions until it has `total`, since running as many would take up to a quarter of an hour. */
export function multiplyExecutions(instance: Instance, workflowId: string, total: number): Promise<void> {
  return withDatabase(instance, async (sql) => {
    const own = `FROM baton_execution WHERE workflow_id = '${workflowId}'`
    const [sample = {}] = await sql(`SELECT * ${own} LIMIT 1`)
    const columns = Object.keys(sample).filter((name) => name !== 'id')
    const [{count} = {}] = await sql(`SELECT count(*) AS count ${own}`)
    for (let stored = Number(count); stored < total; stored *= 2) {
      await sql(
        `INSERT INTO baton_execution (${columns}) SELECT ${columns} ${own} LIMIT ${Math.min(stored, total - stored)}`,
      )
    }
    // Or PostgreSQL would do both while it is being measured.
    if (instance.env.DB_TYPE === 'postgresdb') for (const chore of ['VACUUM ANALYZE', 'CHECKPOINT']) await sql(chore)
  })
}
