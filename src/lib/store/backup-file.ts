import {appendFileSync, createReadStream, existsSync, linkSync, mkdirSync, readdirSync, rmSync} from 'node:fs'
import {basename, join} from 'node:path'
import {BatonError, codeOf} from '../support/errors.js'
import {createPrivately} from '../support/private-files.js'
import {connect} from './drivers/sqlite-connection.js'

// A backup is one SQLite file: the instance's database, with two more tables that hold its files and a label.

const FORMAT = 1
const CHUNK_BYTES = 2 ** 20
const STEP_PAGES = 4096
const PINS = 'backup-'

export interface BackupLabel {
  readonly createdAt: string
  readonly files: number
  readonly encryptionKey?: string
}

/** Where an instance's data is. */
export interface DataPaths {
  readonly database: string
  readonly files: string
}

export interface BackupOptions {
  readonly encryptionKey?: string
  readonly signal?: AbortSignal
  /** Called once the database alone stands at the destination, and is known to be undamaged. */
  inspect(): Promise<void>
}

/** Copies a database that is being written to, and its files, as they were at one moment. No writer has to wait. */
export async function writeBackup(from: DataPaths, to: string, options: BackupOptions): Promise<BackupLabel> {
  const source = connect(from.database, {fileMustExist: true})
  const pinned = join(from.files, `${PINS}${process.pid}`)
  try {
    // A read transaction fixes the moment. Hard links then keep that moment's files from being pruned.
    source.exec('BEGIN')
    source.prepare('SELECT count(*) FROM sqlite_master').get()
    const createdAt = new Date().toISOString()
    const names = pinFiles(from.files, pinned)
    const progress = (): number => {
      options.signal?.throwIfAborted()
      return STEP_PAGES
    }
    createPrivately(to)
    await source.backup(to, {progress})
    source.exec('COMMIT')
    assertUndamaged(to, from.database)
    await options.inspect()
    const label = {createdAt, files: names.length, encryptionKey: options.encryptionKey}
    await addFiles(to, pinned, names, label, options.signal)
    return label
  } finally {
    source.close()
    rmSync(pinned, {recursive: true, force: true})
  }
}

/** Removes the links that killed backups have left among the files. No backup may be running. */
export function unpinFiles(folder: string): void {
  const entries = existsSync(folder) ? readdirSync(folder, {withFileTypes: true}) : []
  for (const entry of entries) {
    if (entry.isDirectory() && entry.name.startsWith(PINS)) rmSync(join(folder, entry.name), {recursive: true})
  }
}

/** Pages are copied unread, so the copy has whatever damage the original has. */
function assertUndamaged(copy: string, original: string): void {
  const connection = connect(copy)
  try {
    if (connection.pragma('integrity_check(1)', {simple: true}) !== 'ok') throw new Error(`${original} is damaged`)
  } finally {
    connection.close()
  }
}

function pinFiles(folder: string, pinned: string): string[] {
  if (!existsSync(folder)) return []
  mkdirSync(pinned, {recursive: true, mode: 0o700})
  const names = readdirSync(folder, {withFileTypes: true}).flatMap((entry) => (entry.isFile() ? entry.name : []))
  return names.filter((name) => {
    try {
      linkSync(join(folder, name), join(pinned, name))
      return true
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return false
      throw error
    }
  })
}

async function addFiles(
  to: string,
  folder: string,
  names: readonly string[],
  label: BackupLabel,
  signal?: AbortSignal,
): Promise<void> {
  const backup = connect(to)
  try {
    // One file that stands alone, with no log beside it.
    backup.pragma('journal_mode = DELETE')
    backup.exec(`BEGIN;
      CREATE TABLE backup_label (format INTEGER NOT NULL, label TEXT NOT NULL);
      CREATE TABLE backup_chunk (name TEXT NOT NULL, content BLOB NOT NULL)`)
    backup.prepare('INSERT INTO backup_label VALUES (?, ?)').run(FORMAT, JSON.stringify(label))
    const add = backup.prepare('INSERT INTO backup_chunk VALUES (?, ?)')
    for (const name of names) {
      add.run(name, Buffer.alloc(0))
      for await (const chunk of createReadStream(join(folder, name), {highWaterMark: CHUNK_BYTES, signal}))
        add.run(name, chunk)
    }
    backup.exec('COMMIT')
  } finally {
    backup.close()
  }
}

/** Turns a copy of a backup, which stands at `to.database`, into a database and its files. */
export function unpackBackup(to: DataPaths, shownAs: string): BackupLabel {
  const refusal = (why: string, cause?: unknown): BatonError =>
    new BatonError('invalid', 'bad-backup', `${shownAs}: ${why}.`, {cause})
  const backup = connect(to.database)
  try {
    if (backup.pragma('quick_check(1)', {simple: true}) !== 'ok') throw refusal('the backup is damaged')
    const head = backup.prepare<[], {format: number; label: string}>('SELECT format, label FROM backup_label').get()
    if (head?.format !== FORMAT) throw refusal('the backup was made by a newer baton')
    mkdirSync(to.files, {mode: 0o700})
    const chunks = backup.prepare<[], {name: string; content: Buffer}>(
      'SELECT name, content FROM backup_chunk ORDER BY rowid',
    )
    for (const {name, content} of chunks.iterate())
      appendFileSync(join(to.files, basename(name)), content, {mode: 0o600})
    // The label may hold the key, which must not linger in the database's free pages.
    backup.exec(
      'DROP TABLE backup_chunk; PRAGMA secure_delete = ON; DROP TABLE backup_label; PRAGMA incremental_vacuum',
    )
    return JSON.parse(head.label)
  } catch (error) {
    if (codeOf(error) === 'SQLITE_CORRUPT') throw refusal('the backup is damaged', error)
    throw /^SQLITE_(NOTADB|ERROR)$/.test(codeOf(error) ?? '')
      ? refusal('this is not a backup made by baton', error)
      : error
  } finally {
    backup.close()
  }
}

/** In WAL mode, every connection holds a shared lock for as long as it is open. */
export function isInUse(file: string): boolean {
  const connection = connect(file, {timeout: 0})
  try {
    connection.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT')
    return false
  } catch (error) {
    // A database that is damaged is a reason to restore, not to refuse.
    return codeOf(error)?.startsWith('SQLITE_BUSY') ?? false
  } finally {
    connection.close()
  }
}
