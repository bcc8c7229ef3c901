import pg from 'pg'
import type {PostgresSettings} from '../../config/database.js'

/** A process that freezes inside a transaction must not hold its row locks for ever. */
const IDLE_IN_TRANSACTION_MS = 10_000

/** The default compression of long values is several times slower than LZ4, which not every server has. */
const GREETING = `SELECT pg_backend_pid() AS pid, EXISTS (SELECT FROM pg_settings
  WHERE name = 'default_toast_compression' AND source = 'default' AND 'lz4' = ANY(enumvals)) AS "prefersLz4"`

/**
 * What a connection can count on. A pooler may lend each transaction another of the server's sessions, so there nothing
 * is prepared by name, and every transaction brings its own settings and leaves none behind.
 */
export interface Session {
  readonly isPooled: boolean
  /** Begins a transaction. Behind a pooler its last result has the `pid` of the server's process. */
  readonly begin: string
  /** The server's process that works for this connection, while that is known. */
  pid?: number
  /** How many prepared statements it has run. */
  statements: number
}

/**
 * A pooler gives itself away by making up the process id with which it greets a client. Settings are not sent as
 * startup parameters, which poolers refuse or drop.
 */
export async function openSession(
  greetedAs: number,
  {schema, statementTimeoutMs}: PostgresSettings,
  send: (text: string) => Promise<pg.QueryResult>,
): Promise<Session> {
  const [{pid, prefersLz4}] = (await send(GREETING)).rows
  const isPooled = pid !== greetedAs
  const settings = Object.entries({
    search_path: pg.escapeIdentifier(schema),
    idle_in_transaction_session_timeout: IDLE_IN_TRANSACTION_MS,
    // Compiling a search of a large table takes longer than running it.
    jit: 'off',
    ...(statementTimeoutMs > 0 && {statement_timeout: statementTimeoutMs}),
    ...(prefersLz4 && {default_toast_compression: 'lz4'}),
  }).map(([name, value]) => `set_config('${name}', ${pg.escapeLiteral(`${value}`)}, ${isPooled})`)
  if (isPooled) return {isPooled, statements: 0, begin: `BEGIN; SELECT pg_backend_pid() AS pid, ${settings.join(', ')}`}
  await send(`SELECT ${settings.join(', ')}`)
  return {isPooled, statements: 0, begin: 'BEGIN', pid}
}
