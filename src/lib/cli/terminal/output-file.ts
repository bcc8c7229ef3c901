import {mkdir, writeFile} from 'node:fs/promises'
import {dirname} from 'node:path'
import {BatonError, messageOf} from '../../support/errors.js'

/** What baton writes may hold secrets or personal data, so only its owner can read a new file. */
export async function writeOutput(path: string, content: string): Promise<void> {
  try {
    await mkdir(dirname(path), {recursive: true})
    await writeFile(path, content, {mode: 0o600})
  } catch (cause) {
    throw new BatonError('failed', 'unwritable-file', `${path}: cannot be written (${messageOf(cause)})`, {cause})
  }
}
