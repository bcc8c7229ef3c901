import {closeSync, fdatasync, openSync, realpathSync, statSync} from 'node:fs'

export const FILE_GONE = 'BATON_FILE_GONE'

/** The files of an open SQLite database, for what SQLite would do on the event loop, or not at all. */
export class SqliteFiles {
  private readonly inodes: ReadonlyMap<string, number | undefined>
  /** Only the log is opened: closing a descriptor of the database itself would drop SQLite's locks on it. */
  private readonly log: number

  constructor(file: string) {
    // SQLite follows a link, and keeps the log beside its target.
    const log = `${realpathSync(file)}-wal`
    this.log = openSync(log, 'r+')
    this.inodes = new Map([file, log].map((path) => [path, inodeOf(path)]))
  }

  /** SQLite goes on writing to a file that was deleted, and all of that would end with this process. */
  assertInPlace(): void {
    for (const [path, inode] of this.inodes) {
      if (inodeOf(path) === inode) continue
      throw Object.assign(new Error(`${path} was deleted or replaced, so baton needs a restart`), {code: FILE_GONE})
    }
  }

  /** Makes every commit so far survive a power cut. This sync is all that SQLite's `FULL` adds to `NORMAL`. */
  syncLog(): Promise<void> {
    return new Promise((resolve, reject) => fdatasync(this.log, (error) => (error ? reject(error) : resolve())))
  }

  close(): void {
    closeSync(this.log)
  }
}

function inodeOf(path: string): number | undefined {
  return statSync(path, {throwIfNoEntry: false})?.ino
}
