import {join} from 'node:path'
import {type Environment, wrongSetting} from './environment.js'

export interface SqliteSettings {
  readonly type: 'sqlite'
  readonly tablePrefix: string
  readonly file: string
  readonly synchronous: 'NORMAL' | 'FULL'
}

export interface PostgresSettings {
  readonly type: 'postgresdb'
  readonly tablePrefix: string
  readonly host: string
  readonly port: number
  readonly database: string
  readonly user: string
  readonly password: string
  readonly schema: string
  readonly poolSize: number
  readonly connectionTimeoutMs: number
  readonly statementTimeoutMs: number
  readonly ssl?: {ca?: string; cert?: string; key?: string; rejectUnauthorized: boolean}
}

export type DatabaseSettings = SqliteSettings | PostgresSettings

export function readDatabaseSettings(env: Environment, home: string): DatabaseSettings {
  const tablePrefix = env.text('DB_TABLE_PREFIX') ?? ''
  if (!/^([a-z_]\w{0,23})?$/i.test(tablePrefix)) {
    throw wrongSetting('DB_TABLE_PREFIX must be up to 24 letters, digits and underscores, and not start with a digit.')
  }
  if (env.choice('DB_TYPE', ['sqlite', 'postgresdb'], 'sqlite') === 'sqlite') {
    const synchronous = env.choice('BATON_SQLITE_SYNCHRONOUS', ['NORMAL', 'FULL'], 'FULL')
    return {type: 'sqlite', tablePrefix, file: join(home, 'baton.sqlite'), synchronous}
  }
  const ssl = {
    ca: env.text('DB_POSTGRESDB_SSL_CA'),
    cert: env.text('DB_POSTGRESDB_SSL_CERT'),
    key: env.text('DB_POSTGRESDB_SSL_KEY'),
    rejectUnauthorized: env.flag('DB_POSTGRESDB_SSL_REJECT_UNAUTHORIZED', true),
  }
  const usesSsl = env.flag('DB_POSTGRESDB_SSL_ENABLED', false) || ssl.ca || ssl.cert || !ssl.rejectUnauthorized
  return {
    type: 'postgresdb',
    tablePrefix,
    host: env.text('DB_POSTGRESDB_HOST') ?? 'localhost',
    port: env.number('DB_POSTGRESDB_PORT', 5432, {min: 1, max: 65_535}),
    database: env.text('DB_POSTGRESDB_DATABASE') ?? 'n8n',
    user: env.text('DB_POSTGRESDB_USER') ?? 'postgres',
    password: env.text('DB_POSTGRESDB_PASSWORD') ?? '',
    schema: env.text('DB_POSTGRESDB_SCHEMA') ?? 'public',
    poolSize: env.number('DB_POSTGRESDB_POOL_SIZE', 2, {min: 1}),
    connectionTimeoutMs: env.number('DB_POSTGRESDB_CONNECTION_TIMEOUT', 20_000),
    statementTimeoutMs: env.number('DB_POSTGRESDB_STATEMENT_TIMEOUT', 300_000),
    ssl: usesSsl ? ssl : undefined,
  }
}
