import {realpathSync} from 'node:fs'
import Sqlite from 'better-sqlite3'
import {BatonError, codeOf, messageOf} from '../../support/errors.js'
import {createPrivately, keepPrivate} from '../../support/private-files.js'

/** A database and the files that SQLite keeps beside it. */
export function sqliteFilesOf(file: string): string[] {
  return ['', '-wal', '-shm', '-journal'].map((suffix) => file + suffix)
}

/** Opens a database that only its owner can read. SQLite gives the files that it makes beside it the same mode. */
export function connect(file: string, options?: Sqlite.Options): Sqlite.Database {
  if (file === ':memory:') return construct(file, options)
  if (!options?.fileMustExist) createPrivately(file)
  const connection = construct(file, options)
  for (const each of sqliteFilesOf(realpathSync(file))) keepPrivate(each)
  return connection
}

/** The binding is loaded on first use. It is missing where npm ran no install script, and fits one version of Node. */
function construct(file: string, options?: Sqlite.Options): Sqlite.Database {
  try {
    return new Sqlite(file, options)
  } catch (cause) {
    if (codeOf(cause) !== 'ERR_DLOPEN_FAILED' && !messageOf(cause).includes('the bindings file')) throw cause
    const message = `SQLite's binding is not built for Node ${process.versions.node}. Install baton again: with "npm ci" in a clone, or with "npm install -g --allow-scripts=better-sqlite3" after uninstalling it.`
    throw new BatonError('usage', 'no-sqlite-binding', message, {cause})
  }
}
