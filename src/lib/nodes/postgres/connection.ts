import {Socket} from 'node:net'
import pg from 'pg'
import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {ExecutionHost} from '../../engine/host.js'
import type {NodeContext} from '../../engine/node-type.js'
import {type Adopt, ConnectionPools, type Loan} from '../../support/connection-pools.js'
import {codeOf, messageOf} from '../../support/errors.js'
import type {JsonObject} from '../../support/json.js'
import type {Resource, Resources} from '../../support/resources.js'
import {Client} from './client.js'
import {type ReadingOptions, typeParsers} from './reading.js'
import {type Sql, sql} from './sql.js'

const IDLE_MS = 10_000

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

export interface ConnectionOptions extends ReadingOptions {
  /** In seconds, as is the next. */
  readonly connectionTimeout?: number
  readonly delayClosingIdleConnection?: number
}

export interface Result {
  /** None for a text that holds no statement. */
  readonly command: string | null
  readonly rows: JsonObject[]
}

export interface Query {
  /** Gives a result for each statement in the text. */
  (statement: Sql): Promise<Result[]>
  /** Does the work in a transaction: the one that is open, or else one of its own. */
  atomically<T>(work: () => Promise<T>): Promise<T>
  /** The ids of the types that a statement's parameters would have, or nothing if it is invalid. It is not run. */
  describe(statement: string): Promise<number[] | undefined>
  readonly client: Pick<Client, 'hasBackslashEscapes' | 'isInTransaction'>
}

type Credential = z.output<typeof credentialSchema>

const POOLS: Resource<ConnectionPools<pg.Pool>> = {
  open: () => new ConnectionPools((pool) => pool.end()),
  close: (pools) => pools.close(),
}

/** Lends a connection to the database of the node's credential. A stop of the execution closes it. */
export async function withConnection<T>(
  {node, host}: Pick<NodeContext<unknown>, 'node' | 'host'>,
  options: ConnectionOptions,
  work: (query: Query) => Promise<T>,
): Promise<T> {
  const credential = credentialSchema.parse(await host.credentials.get(node, 'postgres'))
  if (credential.sshTunnel) throw new NodeOperationError('baton cannot reach PostgreSQL through an SSH tunnel')
  const {pool, giveBack} = borrowPool(credential, options, host.resources)
  try {
    return await withClient(pool, host, work)
  } finally {
    giveBack()
  }
}

async function withClient<T>(pool: pg.Pool, host: ExecutionHost, work: (query: Query) => Promise<T>): Promise<T> {
  const client = (await pool.connect().catch(explain)) as Client & pg.PoolClient
  const hangUp = (): void => void client.end()
  host.signal.addEventListener('abort', hangUp)
  try {
    return await work(queryOn(client, host.signal))
  } finally {
    host.signal.removeEventListener('abort', hangUp)
    // A transaction that an author left open must not swallow the next execution's writes.
    client.release(host.isStopped || client.isInTransaction)
  }
}

function queryOn(client: Client, signal: AbortSignal): Query {
  // pg reports an error before it has heard the transaction's status. After an empty query, it has.
  const settle = async (error: unknown): Promise<never> => {
    await client.query('').catch(() => {})
    return explain(error)
  }
  const query = async (statement: Sql): Promise<Result[]> => {
    signal.throwIfAborted()
    const results = [await client.query(statement.toQuery()).catch(settle)].flat()
    // Bytes and intervals take the form that they will have once they are stored.
    return results.map(({command, rows}) => ({command, rows: JSON.parse(JSON.stringify(rows))}))
  }
  const atomically = async <T>(work: () => Promise<T>): Promise<T> => {
    if (client.isInTransaction) return work()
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
  const describe = async (statement: string): Promise<number[] | undefined> => {
    // An error would end an open transaction.
    const isGuarded = client.isInTransaction
    if (isGuarded) await query(sql`SAVEPOINT baton_describe`)
    const types = await client.describe(statement).catch(async (error: unknown) => {
      if (!isInvalid(error)) return settle(error)
      await query(isGuarded ? sql`ROLLBACK TO baton_describe` : sql``)
      return undefined
    })
    if (isGuarded) await query(sql`RELEASE baton_describe`)
    return types
  }
  return Object.assign(query, {atomically, describe, client})
}

/** Whether PostgreSQL refused a statement for its form or its types, before it ran any of it. */
export function isInvalid(error: unknown): boolean {
  return error instanceof pg.DatabaseError && Boolean(error.code?.startsWith('42')) && !error.where
}

function explain(cause: unknown): never {
  const description = cause instanceof pg.DatabaseError ? (cause.detail ?? cause.hint) : undefined
  throw new NodeOperationError(messageOf(cause) || `PostgreSQL cannot be reached: ${codeOf(cause)}`, {
    description,
    cause,
  })
}

function borrowPool(
  credential: Credential,
  {connectionTimeout = 30, delayClosingIdleConnection = 0, largeNumbersOutput, keepsDatesAsText}: ConnectionOptions,
  resources: Resources,
): Loan<pg.Pool> {
  const options = {connectionTimeout, delayClosingIdleConnection, largeNumbersOutput, keepsDatesAsText}
  return resources
    .use(POOLS)
    .borrow(JSON.stringify([credential, options]), (adopt) => openPool(credential, options, adopt))
}

function openPool(
  credential: Credential,
  options: ConnectionOptions & {readonly connectionTimeout: number; readonly delayClosingIdleConnection: number},
  adopt: Adopt,
): pg.Pool {
  const {connectionTimeout, delayClosingIdleConnection, largeNumbersOutput, keepsDatesAsText} = options
  const {host, port, database, user, password, maxConnections: max, ssl, allowUnauthorizedCerts} = credential
  const pool = new pg.Pool({
    host,
    port,
    database,
    user,
    max,
    Client,
    stream: () => adopt(new Socket()),
    types: typeParsers({largeNumbersOutput, keepsDatesAsText}),
    // Given an empty string, pg would send this process's own PGPASSWORD.
    password: () => password,
    ssl: allowUnauthorizedCerts ? {rejectUnauthorized: false} : ssl !== 'disable',
    connectionTimeoutMillis: connectionTimeout * 1000,
    keepAlive: true,
    keepAliveInitialDelayMillis: delayClosingIdleConnection * 1000,
    idleTimeoutMillis: IDLE_MS,
    allowExitOnIdle: true,
  })
  // A connection that breaks fails its query, if it has one, and leaves the pool.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}))
  return pool
}
