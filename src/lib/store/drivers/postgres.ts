import type {Socket} from 'node:net'
import pg from 'pg'
import type {PostgresSettings} from '../../config/database.js'
import {codeOf} from '../../support/errors.js'
import type {Parameter, Query, Statement} from '../sql.js'
import {type Driver, type Failure, withTablePrefix} from './driver.js'
import {openSession, type Session} from './postgres-session.js'

/** After this long without a byte, we ask whether the server is working on our statement or has lost us. */
const SILENCE_MS = 4000
/**
 * A plan that was made for a small table reads all of it, and is kept until the table is next analyzed. A burst does not
 * wait for that, so plans are made again after this many statements.
 */
const STATEMENTS_A_PLAN = 1000

/** What pg's type declarations leave out. */
type Connection = pg.PoolClient & {processID: number; connection: {stream: Socket}}

class ConnectionLost extends Error {
  constructor(cause: Error) {
    super(cause.message || codeOf(cause), {cause})
  }
}

export class PostgresDriver implements Driver {
  readonly dialect = 'postgres'
  private readonly config: pg.ClientConfig
  private readonly pool: pg.Pool
  private readonly sessions = new WeakMap<Connection, Session>()
  private readonly prepared = new Map<string, {name: string; text: string}>()

  constructor(private readonly settings: PostgresSettings) {
    const {host, port, database, user, password, ssl} = settings
    const types = new pg.TypeOverrides()
    types.setTypeParser(pg.types.builtins.INT8, Number)
    this.config = {
      host,
      port,
      database,
      user,
      password,
      ssl,
      types,
      application_name: 'baton',
      keepAlive: true,
      connectionTimeoutMillis: settings.connectionTimeoutMs,
    }
    // A batch's statements are sent without waiting for each other's answers.
    const pooled = {...this.config, max: settings.poolSize, idleTimeoutMillis: 0, pipeline: true}
    this.pool = new pg.Pool(pooled)
    // A dropped connection also fails the statement that next uses it, which is where it is handled.
    this.pool.on('error', () => {})
    this.pool.on('connect', (client) => client.on('error', () => {}))
  }

  read<T>(query: Query<T>): Promise<T> {
    return this.withConnection((client, session) =>
      session.isPooled
        ? this.inTransaction(client, session, [query]).then(([result]) => result as T)
        : this.drive(client, session, query),
    )
  }

  transact(queries: readonly Query<unknown>[], last: Query<void>): Promise<unknown[]> {
    return this.withConnection((client, session) => this.inTransaction(client, session, queries, last))
  }

  classify(error: unknown): Failure {
    if (error instanceof ConnectionLost) return 'away'
    const code = error instanceof pg.DatabaseError ? (error.code ?? '') : ''
    // A deadlock, a clash, and the timeouts of a statement and of a lock.
    if (['40P01', '40001', '57014', '55P03'].includes(code)) return 'busy'
    if (code === '53100') return 'full'
    // Connection faults, exhausted resources, shutdowns, I/O errors, and a primary that has become a standby.
    return /^(08|53|57P|58|25P03|25006)/.test(code) ? 'away' : 'rejected'
  }

  /** PostgreSQL's own autovacuum does this. */
  reclaimSpace(): boolean {
    return false
  }

  close(): Promise<void> {
    return this.pool.end()
  }

  private async withConnection<T>(work: (client: Connection, session: Session) => Promise<T>): Promise<T> {
    const client = (await this.pool.connect().catch((cause) => Promise.reject(new ConnectionLost(cause)))) as Connection
    const {stream} = client.connection
    let silences = 0
    const onSilence = (): void => void this.dropIfForgotten(client, ++silences)
    stream.setTimeout(SILENCE_MS).on('timeout', onSilence)
    let isBroken = false
    try {
      return await work(client, this.sessions.get(client) ?? (await this.greet(client)))
    } catch (error) {
      isBroken = this.classify(error) === 'away'
      throw error
    } finally {
      stream.setTimeout(0).off('timeout', onSilence)
      client.release(isBroken)
    }
  }

  private async greet(client: Connection): Promise<Session> {
    const session = await openSession(client.processID, this.settings, (text) => this.send(client, {text}))
    this.sessions.set(client, session)
    return session
  }

  private async inTransaction(
    client: Connection,
    session: Session,
    queries: readonly Query<unknown>[],
    last?: Query<void>,
  ): Promise<unknown[]> {
    const begun = this.begin(client, session)
    const outcomes = await Promise.allSettled([begun, ...queries.map((query) => this.drive(client, session, query))])
    const failures = outcomes.filter((outcome) => outcome.status === 'rejected')
    if (last && failures.length === 0)
      await this.drive(client, session, last).catch((reason) => failures.push({status: 'rejected', reason}))
    await this.send(client, {text: failures.length ? 'ROLLBACK' : 'COMMIT'})
    // Statements that followed the failed one say only that the transaction is aborted.
    if (failures.length) throw (failures.find(({reason}) => codeOf(reason) !== '25P02') ?? failures[0])?.reason
    return outcomes.slice(1).map((outcome) => (outcome as PromiseFulfilledResult<unknown>).value)
  }

  private begin(client: Connection, session: Session): Promise<unknown> {
    const begun = this.send(client, {text: session.begin})
    if (!session.isPooled) return begun
    session.pid = undefined
    return begun.then((results) => {
      session.pid = [results].flat().at(-1)?.rows[0]?.pid
    })
  }

  /** A half-open socket looks like a slow statement, so the server is asked on a new connection which it is. */
  private async dropIfForgotten(client: Connection, silences: number): Promise<void> {
    const {stream} = client.connection
    const {bytesRead} = stream
    const {pid, isPooled = true} = this.sessions.get(client) ?? {}
    // A pooler with no session to spare lets the probe in, and then keeps it waiting too.
    const mayBeQueued = isPooled && silences * 2 * SILENCE_MS < this.settings.connectionTimeoutMs
    const probe = new pg.Client({...this.config, connectionTimeoutMillis: SILENCE_MS, query_timeout: SILENCE_MS})
    probe.on('error', () => {})
    const ask = (): Promise<boolean> =>
      probe.query(`SELECT 1 FROM pg_stat_activity WHERE pid = $1 AND state = 'active'`, [pid]).then(
        ({rowCount}) => rowCount === 1,
        () => mayBeQueued,
      )
    const isWorking = await probe.connect().then(ask, () => false)
    void probe.end()
    if (stream.bytesRead !== bytesRead) return
    if (isWorking) stream.setTimeout(SILENCE_MS)
    else stream.destroy(new Error('the server stopped answering'))
  }

  private async drive<T>(client: Connection, session: Session, query: Query<T>): Promise<T> {
    const {isPooled} = session
    let step = query.next()
    while (!step.done) {
      const {gives, parameters} = step.value
      const {name, text} = this.prepare(step.value)
      // Whatever fails this also fails the statement that follows it.
      if (!isPooled && ++session.statements % STATEMENTS_A_PLAN === 0)
        this.send(client, {text: 'DISCARD PLANS'}).catch(() => {})
      const {rows, rowCount} = await this.send(client, {
        name: isPooled ? undefined : name,
        text,
        values: parameters.map(withoutNul),
      })
      step = query.next(gives === 'rows' ? rows : gives === 'count' ? (rowCount ?? 0) : rows[0]?.id)
    }
    return step.value
  }

  private send(client: Connection, statement: pg.QueryConfig): Promise<pg.QueryResult> {
    const {stream} = client.connection
    // The statements of one step leave in one packet.
    if (!stream.writableCorked) {
      stream.cork()
      process.nextTick(() => stream.uncork())
    }
    // With a promise of pg's own making, every result stays in memory until the next full garbage collection.
    return new Promise((resolve, reject) => {
      client.query(statement, (error, result) => {
        if (error) reject(error instanceof pg.DatabaseError ? error : new ConnectionLost(error))
        else resolve(result)
      })
    })
  }

  private prepare({sql, gives, isComposed}: Statement): {name?: string; text: string} {
    let statement = this.prepared.get(sql)
    if (!statement) {
      let position = 0
      const text = withTablePrefix(sql, this.settings.tablePrefix)
        .replaceAll('IN (...?)', '= ANY(?)')
        .replaceAll('?', () => `$${++position}`)
      // Without a name it is also planned each time, and so for the size that its table has now.
      if (isComposed) return {text}
      statement = {name: `s${this.prepared.size}`, text: gives === 'id' ? `${text} RETURNING id` : text}
      this.prepared.set(sql, statement)
    }
    return statement
  }
}

/** PostgreSQL's text cannot hold NUL. JSON text has it escaped, so only plain columns such as names are affected. */
function withoutNul(value: Parameter): Parameter {
  return typeof value === 'string' ? value.replaceAll('\0', '\uFFFD') : value
}
