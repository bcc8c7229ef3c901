import {lchownSync, statSync} from 'node:fs'
import {dirname} from 'node:path'
import {setTimeout as sleep} from 'node:timers/promises'
import {codeOf} from '../support/errors.js'
import {connect} from './drivers/sqlite-connection.js'

const RETRY_MS = 100

/**
 * Runs `work` while no other process has its turn, so whatever it finds half done is nobody's. The lock is SQLite's on
 * an empty file: unlike a process id, that means the same in every container, and ends with its holder.
 */
export async function inTurn<T>(lockFile: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  const lock = connect(lockFile, {timeout: 0})
  const take = (): boolean => {
    try {
      lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE')
      return true
    } catch (error) {
      if (codeOf(error)?.startsWith('SQLITE_BUSY')) return false
      throw error
    }
  }
  try {
    leaveToFolderOwner(lockFile)
    while (!take()) await sleep(RETRY_MS, undefined, {signal})
    return await work()
  } finally {
    lock.close()
  }
}

/** The file stays, so one that root made, as from cron, would shut the instance's own user out of every later turn. */
function leaveToFolderOwner(file: string): void {
  const {uid, gid} = statSync(dirname(file))
  if (process.geteuid?.() === 0 && statSync(file).uid !== uid) lchownSync(file, uid, gid)
}
