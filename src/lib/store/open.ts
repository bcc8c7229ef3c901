import {existsSync} from 'node:fs'
import {dirname} from 'node:path'
import {setTimeout as sleep} from 'node:timers/promises'
import type {DatabaseSettings} from '../config/database.js'
import {makeDurableFolder} from '../support/durable-files.js'
import {BatonError, codeOf, messageOf} from '../support/errors.js'
import type {Logger} from '../support/log.js'
import {Database} from './database.js'
import type {Driver} from './drivers/driver.js'
import {migrate, SCHEMA_VERSION, schemaVersion} from './migrations.js'
import {row} from './sql.js'

export const IN_MEMORY = ':memory:'
const OPEN_TRIES = 200
/** SQL_ASCII converts nothing, so it gives back whatever it was given. */
const WHOLE_ENCODINGS = ['UTF8', 'SQL_ASCII']

/**
 * Opens the database and brings its schema up to date. With `create: false`, a database that does not exist yet is
 * refused instead; with `upgrade: false`, so is one whose schema is older, unless `acceptOlder` takes it as it is.
 */
export async function openDatabase(
  settings: DatabaseSettings,
  log: Logger,
  {create = true, upgrade = true, acceptOlder = false} = {},
): Promise<Database> {
  const place = settings.type === 'sqlite' ? settings.file : `${settings.host}:${settings.port}/${settings.database}`
  const missing = (): BatonError =>
    new BatonError('notFound', 'no-database', `baton has stored nothing at ${place} yet.`)
  if (settings.type === 'sqlite' && !create && !existsSync(settings.file)) throw missing()
  let database: Database | undefined
  try {
    database = new Database(await openDriver(settings, log), log)
    if (settings.type === 'postgresdb') await assertHoldsAnyText(database, place)
    const version = await database.read(() => schemaVersion(settings))
    if (version === 0 && !create) throw missing()
    if (version > 0 && acceptOlder) return database
    if (version > 0 && version < SCHEMA_VERSION && !upgrade) {
      throw new BatonError('usage', 'older-schema', `The database at ${place} needs an upgrade: restart its server.`)
    }
    if (version < SCHEMA_VERSION) await database.writeAlone(() => migrate(settings))
    return database
  } catch (error) {
    await database?.close()
    if (error instanceof BatonError && error.refusal !== 'unavailable') throw error
    const cause = error instanceof BatonError ? error.cause : error
    throw new BatonError('unavailable', 'database-away', `Cannot open the database at ${place}: ${messageOf(cause)}.`, {
      cause,
    })
  }
}

async function assertHoldsAnyText(database: Database, place: string): Promise<void> {
  const found = await database.read(() => row<{name: string}>(`SELECT current_setting('server_encoding') AS name`))
  if (!found || WHOLE_ENCODINGS.includes(found.name)) return
  const message = `The database at ${place} has the encoding ${found.name}, which cannot hold all text. Use one made with ENCODING 'UTF8'; pg_dump and pg_restore move the data there.`
  throw new BatonError('usage', 'wrong-encoding', message)
}

async function openDriver(settings: DatabaseSettings, log: Logger): Promise<Driver> {
  if (settings.type === 'postgresdb') return new (await import('./drivers/postgres.js')).PostgresDriver(settings)
  const {SqliteDriver} = await import('./drivers/sqlite.js')
  if (settings.file !== IN_MEMORY) await makeDurableFolder(dirname(settings.file))
  for (let tries = 1; ; tries++) {
    try {
      return new SqliteDriver(settings, log)
    } catch (error) {
      // SQLite's own timeout does not cover two processes that switch a new file to WAL at once.
      if (!codeOf(error)?.startsWith('SQLITE_BUSY') || tries === OPEN_TRIES) throw error
      await sleep(10)
    }
  }
}
