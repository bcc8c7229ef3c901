import {appendFileSync, createReadStream, existsSync, linkSync, mkdirSync, readdirSync, rmSync} from 'node:fs'
import {basename, join} from 'node:path'
import Sqlite from 'better-sqlite3'
import {BatonError, codeOf} from '../support/errors.js'

// A backup is one SQLite file: the instance's database, with two more tables that hold its files and a label.

const FORMAT = 1
const CHUNK_BYTES = 2 ** 20
const ALL_PAGES = 2 ** 31 - 1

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

/** Copies a database that is being written to, and its files, as they were at one moment. No writer has to wait. */
export async function writeBackup(from: DataPaths, to: string, encryptionKey?: string): Promise<BackupLabel> {
  const source = new Sqlite(from.database, {fileMustExist: true})
  const pinned = join(from.files, `backup-${process.pid}`)
  try {
    // A read transaction fixes the moment. Hard links then keep that moment's files from being pruned.
    source.exec('BEGIN')
    source.prepare('SELECT count(*) FROM sqlite_master').get()
    const createdAt = new Date().toISOString()
    const names = pinFiles(from.files, pinned)
    await source.backup(to, {progress: () => ALL_PAGES})
    source.exec('COMMIT')
    const label = {createdAt, files: names.length, encryptionKey}
    await addFiles(to, pinned, names, label)
    return label
  } finally {
    source.close()
    rmSync(pinned, {recursive: true, force: true})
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

async function addFiles(to: string, folder: string, names: readonly string[], label: BackupLabel): Promise<void> {
  const backup = new Sqlite(to)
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
      for await (const chunk of createReadStream(join(folder, name), {highWaterMark: CHUNK_BYTES})) add.run(name, chunk)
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
  const backup = new Sqlite(to.database)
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
  const connection = new Sqlite(file, {timeout: 0})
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
