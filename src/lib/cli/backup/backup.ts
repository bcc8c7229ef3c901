import {existsSync} from 'node:fs'
import {
  chmod,
  copyFile,
  mkdtemp,
  readdir,
  readlink,
  realpath,
  rename,
  rm,
  stat,
  symlink,
  writeFile,
} from 'node:fs/promises'
import {basename, dirname, join, resolve} from 'node:path'
import type {SqliteSettings} from '../../config/database.js'
import {wrongSetting} from '../../config/environment.js'
import {existingEncryptionKey, filesFolder, findKey, KEY_FILES} from '../../config/home.js'
import type {Settings} from '../../config/settings.js'
import {Vault} from '../../runtime/credentials/vault.js'
import {type BackupLabel, isInUse, unpackBackup, unpinFiles, writeBackup} from '../../store/backup-file.js'
import {inTurn} from '../../store/backup-turn.js'
import {sqliteFilesOf} from '../../store/drivers/sqlite-connection.js'
import {openDatabase} from '../../store/open.js'
import {forbidRecovery} from '../../store/queries/recovery.js'
import {makeDurableFolder, syncFile, syncFolder} from '../../support/durable-files.js'
import {BatonError, codeOf, messageOf} from '../../support/errors.js'
import {refuseUnreadable} from '../../support/json-file.js'
import {createLogger} from '../../support/log.js'

const LOCK_FILE = 'backup.lock'
/** Points at the draft that is being written, so that the next backup finds it wherever that one writes. */
const DRAFT_LINK = 'backup.draft'
const DRAFT_NAME = /\.\d+\.tmp$/
const STAGING = 'restoring-'

export interface BackupSummary {
  readonly file: string
  readonly createdAt: string
  readonly bytes: number
  /** How many of the executions' binary files it holds. */
  readonly files: number
  readonly includesKey: boolean
}

/** The file appears whole, checked and synced, or not at all. Only its owner can read it. */
export async function backUp(
  settings: Settings,
  file: string,
  {includeKey, signal}: {includeKey: boolean; signal?: AbortSignal},
): Promise<BackupSummary> {
  const database = sqliteOf(settings, 'pg_dump')
  if (!existsSync(database.file))
    throw new BatonError('notFound', 'no-database', `baton has stored nothing at ${database.file} yet.`)
  if (await isOwnFile(file, database, settings))
    throw new BatonError('usage', 'wrong-usage', `${file} is the database itself, or one of its keys.`)
  const encryptionKey = includeKey ? existingEncryptionKey(settings) : undefined
  const draft = resolve(`${file}.${process.pid}.tmp`)
  // Whatever is wrong with the copy is wrong with the original.
  const inspect = (): Promise<void> =>
    assertOpens({...database, file: draft}, encryptionKey, settings, {acceptOlder: true}).catch((cause) => {
      throw new Error(messageOf(cause).replace(draft, database.file), {cause})
    })
  const write = async (): Promise<BackupSummary> => {
    await makeDurableFolder(dirname(draft))
    await symlink(draft, join(settings.home, DRAFT_LINK))
    const from = {database: database.file, files: filesFolder(settings)}
    const label = await writeBackup(from, draft, {encryptionKey, signal, inspect})
    await syncFile(draft)
    await rename(draft, file)
    await syncFolder(dirname(draft))
    return summaryOf(file, label)
  }
  return tidily(settings, write, signal).catch((cause) => {
    const why = signal?.aborted ? 'it was interrupted' : messageOf(cause)
    throw new BatonError('failed', 'backup-failed', `${file}: the backup cannot be made (${why})`, {cause})
  })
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
  await makeDurableFolder(home)
  return tidily(settings, async () => {
    const staging = await mkdtemp(join(home, STAGING))
    const label = await stage(file, staging, database, settings)
    if (hasData) await approve()
    assertStopped()

    // The database leaves first and arrives last, so it is never found beside another's log, files or key.
    const names = [...sqliteFilesOf(database.file), filesFolder(settings)].map((path) => basename(path))
    if (label.encryptionKey) names.push(KEY_FILES.encryptionKey)
    const hasAny = names.some((name) => existsSync(join(home, name)))
    const replaced = hasAny ? await mkdtemp(join(home, 'before-restore-')) : null
    if (replaced) await moveAll(names, home, replaced)
    await moveAll(names.toReversed(), staging, home)
    return {...(await summaryOf(file, label)), replaced}
  })
}

/** Unpacks a backup into a data folder of its own, checks its key, and syncs it all. */
async function stage(
  file: string,
  staging: string,
  database: SqliteSettings,
  settings: Settings,
): Promise<BackupLabel> {
  const staged = {database: join(staging, basename(database.file)), files: filesFolder({...settings, home: staging})}
  await copyFile(file, staged.database).catch((error) => refuseUnreadable(file, error))
  await chmod(staged.database, 0o600)
  const label = unpackBackup(staged, file)
  const key = settings.encryptionKey ?? label.encryptionKey ?? findKey(settings, 'encryptionKey')
  if (key === undefined) throw wrongSetting(`${file} does not hold its encryption key. Set N8N_ENCRYPTION_KEY to it.`)
  const copy = {...database, file: staged.database}
  await assertOpens(copy, key, settings)
  const opened = await openDatabase(copy, createLogger(settings.log))
  await opened.write(forbidRecovery).finally(() => opened.close())
  if (label.encryptionKey)
    await writeFile(join(staging, KEY_FILES.encryptionKey), `${label.encryptionKey}\n`, {mode: 0o600})
  for (const name of await readdir(staging, {recursive: true})) await syncFile(join(staging, name))
  return label
}

/** Backups and restores of one data folder take turns. Each clears away its own remains, and any of one that was killed. */
function tidily<T>(settings: Settings, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const {home} = settings
  const tidy = async (): Promise<void> => {
    const link = join(home, DRAFT_LINK)
    const draft = await readlink(link).catch((error) => (codeOf(error) === 'ENOENT' ? '' : Promise.reject(error)))
    // The draft's disk may be gone by now, which must not stand in the way of every later backup.
    if (DRAFT_NAME.test(draft)) await Promise.allSettled(sqliteFilesOf(draft).map((path) => rm(path)))
    await rm(link, {force: true})
    unpinFiles(filesFolder(settings))
    for (const name of await readdir(home)) if (name.startsWith(STAGING)) await rm(join(home, name), {recursive: true})
  }
  return inTurn(join(home, LOCK_FILE), () => tidy().then(work).finally(tidy), signal)
}

async function isOwnFile(file: string, database: SqliteSettings, {home}: Settings): Promise<boolean> {
  const real = (path: string): Promise<string> => realpath(path).catch(() => resolve(path))
  const own = [...sqliteFilesOf(database.file), ...Object.values(KEY_FILES).map((name) => join(home, name))]
  return (await Promise.all(own.map(real))).includes(await real(file))
}

function sqliteOf({database}: Settings, tool: string): SqliteSettings {
  if (database.type === 'sqlite') return database
  throw wrongSetting(`This command is for SQLite. With DB_TYPE=postgresdb, use ${tool}.`)
}

/** With `acceptOlder` a copy keeps its schema, so that the release which made it can still open it. */
async function assertOpens(
  copy: SqliteSettings,
  key: string | undefined,
  {log}: Settings,
  {acceptOlder = false} = {},
): Promise<void> {
  const database = await openDatabase(copy, createLogger(log), {create: false, acceptOlder})
  try {
    if (key !== undefined) await Vault.open(database, key)
  } finally {
    await database.close()
  }
}

async function moveAll(names: readonly string[], from: string, to: string): Promise<void> {
  for (const name of names) if (existsSync(join(from, name))) await rename(join(from, name), join(to, name))
  await Promise.all([syncFolder(to), syncFolder(from)])
}

async function summaryOf(file: string, {createdAt, files, encryptionKey}: BackupLabel): Promise<BackupSummary> {
  return {file, createdAt, bytes: (await stat(file)).size, files, includesKey: encryptionKey !== undefined}
}
