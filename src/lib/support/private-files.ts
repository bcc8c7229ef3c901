import {chmodSync, statSync, writeFileSync} from 'node:fs'
import {codeOf} from './errors.js'

/** Makes an empty file that only its owner can read. One that exists is not even opened. */
export function createPrivately(file: string): void {
  try {
    writeFileSync(file, '', {flag: 'wx', mode: 0o600})
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
  }
}

/** Takes away the rights of all but the owner, without opening the file. One that we cannot reach or change is left. */
export function keepPrivate(file: string): void {
  try {
    const {mode} = statSync(file)
    if (mode & 0o077) chmodSync(file, mode & 0o700)
  } catch (error) {
    if (!['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'EROFS'].includes(codeOf(error) ?? '')) throw error
  }
}
