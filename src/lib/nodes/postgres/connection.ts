import pg from 'pg'
import {z} from 'zod'
import type {NodeSettings} from '../../config/nodes.js'
import {NodeOperationError} from '../../engine/errors.js'
import type {NodeContext} from '../../engine/node-type.js'
import {codeOf, messageOf} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import {type Sql, sql} from './sql.js'

const IDLE_MS = 10_000
const MAX_POOLS = 100

const credentialSchema = z.object({
  host: z.string().default('localhost'),
  port: z.coerce.number().default(5432),
  database: z.string().default('postgres'),
  user: z.string().default('postgres'),
  password: z.string().default(''),
  maxConnections: z.coerce.number().default(100),
  ssl: z.string().default('disable'),
  allowUnauthorizedCerts: z.boolean().default(false),
  sshTunnel: z.boolean().default(false),
})

export interface ConnectionOptions {
  /** In seconds, as is the next. */
  readonly connectionTimeout?: number
  readonly delayClosingIdleConnection?: number
  readonly largeNumbersOutput?: 'numbers' | 'text'
  /** Otherwise a `date` is the instant of its midnight in the process's time zone. */
  readonly keepsDatesAsText?: boolean
}

export interface Result {
  readonly command: string
  readonly rows: JsonObject[]
}

export interface Query {
  /** Gives a result for each statement in the text. */
  (statement: Sql): Promise<Result[]>
  /** Does the work in a transaction: the one that is open, or else one of its own. */
  atomically<T>(work: () => Promise<T>): Promise<T>
}

const pools = new WeakMap<NodeSettings, Map<string, pg.Pool>>()

/** Lends a connection to the database of the node's credential. A stop of the execution closes it. */
export async function withConnection<T>(
  {node, host}: Pick<NodeContext<unknown>, 'node' | 'host'>,
  options: ConnectionOptions,
  work: (query: Query) => Promise<T>,
): Promise<T> {
  const credential = credentialSchema.parse(await host.credentials.get(node, 'postgres'))
  if (credential.sshTunnel) throw new NodeOperationError('baton cannot reach PostgreSQL through an SSH tunnel')
  await host.checkpoint()
  const client = await poolFor(credential, options, host.settings).connect().catch(explain)
  const hangUp = (): void => void client.end()
  host.signal.addEventListener('abort', hangUp)
  try {
    return await work(queryOn(client, host.signal))
  } finally {
    host.signal.removeEventListener('abort', hangUp)
    // A transaction that an author left open must not swallow the next execution's writes.
    client.release(host.isStopped || client.getTransactionStatus() !== 'I')
  }
}

function queryOn(client: pg.PoolClient, signal: AbortSignal): Query {
  // pg reports an error before it has heard the transaction's status. After an empty query, it has.
  const settle = async (error: unknown): Promise<never> => {
    await client.query('').catch(() => {})
    return explain(error)
  }
  const query = async (statement: Sql): Promise<Result[]> => {
    signal.throwIfAborted()
    const results = [await client.query(statement.toQuery()).catch(settle)].flat()
    // Dates and bytes take the form that they will have once they are stored.
    return results.map(({command, rows}) => ({command, rows: JSON.parse(JSON.stringify(rows))}))
  }
  const atomically = async <T>(work: () => Promise<T>): Promise<T> => {
    if (client.getTransactionStatus() !== 'I') return work()
    await query(sql`BEGIN`)
    try {
      const result = await work()
      await query(sql`COMMIT`)
      return result
    } catch (error) {
      // If this fails too, the connection is closed, to the same effect.
      await query(sql`ROLLBACK`).catch(() => {})
      throw error
    }
  }
  return Object.assign(query, {atomically})
}

function explain(cause: unknown): never {
  const description = cause instanceof pg.DatabaseError ? (cause.detail ?? cause.hint) : undefined
  throw new NodeOperationError(messageOf(cause) || `PostgreSQL cannot be reached: ${codeOf(cause)}`, {
    description,
    cause,
  })
}

function poolFor(
  credential: z.output<typeof credentialSchema>,
  {connectionTimeout = 30, delayClosingIdleConnection = 0, largeNumbersOutput, keepsDatesAsText}: ConnectionOptions,
  settings: NodeSettings,
): pg.Pool {
  const known = pools.get(settings) ?? new Map<string, pg.Pool>()
  pools.set(settings, known)
  const key = JSON.stringify([
    credential,
    connectionTimeout,
    delayClosingIdleConnection,
    largeNumbersOutput,
    keepsDatesAsText,
  ])
  const found = known.get(key)
  if (found) return found
  const {host, port, database, user, password, maxConnections: max, ssl, allowUnauthorizedCerts} = credential
  const types = new pg.TypeOverrides()
  if (largeNumbersOutput === 'numbers') {
    for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number)
  }
  if (keepsDatesAsText) types.setTypeParser(pg.types.builtins.DATE, String)
  const pool = new pg.Pool({
    ...{host, port, database, user, max, types},
    // Given an empty string, pg would send this process's own PGPASSWORD.
    password: () => password,
    ssl: allowUnauthorizedCerts ? {rejectUnauthorized: false} : ssl !== 'disable',
    connectionTimeoutMillis: connectionTimeout * 1000,
    ...{keepAlive: true, keepAliveInitialDelayMillis: delayClosingIdleConnection * 1000},
    ...{idleTimeoutMillis: IDLE_MS, allowExitOnIdle: true},
  })
  // A connection that breaks fails its query, if it has one, and leaves the pool.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}))
  // A forgotten pool closes its connections as they fall idle.
  if (known.size >= MAX_POOLS) known.clear()
  known.set(key, pool)
  return pool
}
