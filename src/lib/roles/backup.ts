import {existsSync} from 'node:fs'
import {chmod, copyFile, mkdir, mkdtemp, rename, rm, stat, writeFile} from 'node:fs/promises'
import {basename, dirname, join, resolve} from 'node:path'
import type {SqliteSettings} from '../config/database.js'
import {wrongSetting} from '../config/environment.js'
import {existingEncryptionKey, filesFolder, findKey, KEY_FILES} from '../config/home.js'
import type {Settings} from '../config/settings.js'
import {Vault} from '../runtime/vault.js'
import {type BackupLabel, isInUse, unpackBackup, writeBackup} from '../store/backup-file.js'
import {openDatabase} from '../store/open.js'
import {BatonError, messageOf} from '../support/errors.js'
import {refuseUnreadable} from '../support/json-file.js'
import {createLogger} from '../support/log.js'

export interface BackupSummary {
  readonly file: string
  readonly createdAt: string
  readonly bytes: number
  /** How many of the executions' binary files it holds. */
  readonly files: number
  readonly includesKey: boolean
}

/** The file appears whole or not at all, and only its owner can read it. */
export async function backUp(settings: Settings, file: string, includeKey: boolean): Promise<BackupSummary> {
  const database = sqliteOf(settings, 'pg_dump')
  if (!existsSync(database.file))
    throw new BatonError('notFound', 'no-database', `baton has stored nothing at ${database.file} yet.`)
  if (resolve(file).startsWith(database.file))
    throw new BatonError('usage', 'wrong-usage', `${file} is the database itself.`)
  const key = includeKey ? existingEncryptionKey(settings) : undefined
  const draft = `${file}.${process.pid}.tmp`
  try {
    await mkdir(dirname(file), {recursive: true})
    await writeFile(draft, '', {mode: 0o600})
    const label = await writeBackup({database: database.file, files: filesFolder(settings)}, draft, key)
    await rename(draft, file)
    return await summaryOf(file, label)
  } catch (cause) {
    await rm(draft, {force: true}).catch(() => {})
    throw new BatonError('failed', 'backup-failed', `${file}: the backup cannot be made (${messageOf(cause)})`, {cause})
  }
}

export interface RestoreSummary extends BackupSummary {
  /** The folder to which the earlier data was moved, if there was any. */
  readonly replaced: string | null
}

/**
 * Puts a backup in the place of the instance's data, which is moved aside rather than deleted. Nothing is touched until
 * the backup has been unpacked and its key has been checked, and `approve` has let existing data go.
 */
export async function restore(settings: Settings, file: string, approve: () => Promise<void>): Promise<RestoreSummary> {
  const database = sqliteOf(settings, 'pg_restore')
  const {home} = settings
  const hasData = existsSync(database.file)
  const assertStopped = (): void => {
    if (hasData && isInUse(database.file))
      throw new BatonError('conflict', 'in-use', `${database.file} is in use. Stop the server first.`)
  }
  assertStopped()
  await mkdir(home, {recursive: true, mode: 0o700})
  const staging = await mkdtemp(join(home, 'restoring-'))
  try {
    const staged = {database: join(staging, basename(database.file)), files: filesFolder({...settings, home: staging})}
    await copyFile(file, staged.database).catch((error) => refuseUnreadable(file, error))
    await chmod(staged.database, 0o600)
    const label = unpackBackup(staged, file)
    const key = settings.encryptionKey ?? label.encryptionKey ?? findKey(settings, 'encryptionKey')
    if (!key) throw wrongSetting(`${file} does not hold its encryption key. Set N8N_ENCRYPTION_KEY to it.`)
    await assertOpens({...database, file: staged.database}, key, settings)
    if (label.encryptionKey)
      await writeFile(join(staging, KEY_FILES.encryptionKey), `${label.encryptionKey}\n`, {mode: 0o600})
    if (hasData) await approve()
    assertStopped()

    const names = [basename(staged.files), ...['-wal', '-shm', ''].map((suffix) => basename(database.file) + suffix)]
    if (label.encryptionKey) names.unshift(KEY_FILES.encryptionKey)
    const hasAny = names.some((name) => existsSync(join(home, name)))
    const replaced = hasAny ? await mkdtemp(join(home, 'before-restore-')) : null
    if (replaced) await moveAll(names, home, replaced)
    await moveAll(names, staging, home)
    return {...(await summaryOf(file, label)), replaced}
  } finally {
    await rm(staging, {recursive: true, force: true})
  }
}

function sqliteOf({database}: Settings, tool: string): SqliteSettings {
  if (database.type === 'sqlite') return database
  throw wrongSetting(`This command is for SQLite. With DB_TYPE=postgresdb, use ${tool}.`)
}

async function assertOpens(staged: SqliteSettings, key: string, {log}: Settings): Promise<void> {
  const database = await openDatabase(staged, createLogger(log), {create: false})
  await Vault.open(database, key).finally(() => database.close())
}

async function moveAll(names: readonly string[], from: string, to: string): Promise<void> {
  for (const name of names) if (existsSync(join(from, name))) await rename(join(from, name), join(to, name))
}

async function summaryOf(file: string, {createdAt, files, encryptionKey}: BackupLabel): Promise<BackupSummary> {
  return {file, createdAt, bytes: (await stat(file)).size, files, includesKey: encryptionKey !== undefined}
}
