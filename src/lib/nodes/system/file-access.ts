import {constants} from 'node:fs'
import {type FileHandle, open, realpath} from 'node:fs/promises'
import {basename, dirname, isAbsolute, join, relative, resolve, sep} from 'node:path'
import type {NodeSettings} from '../../config/nodes.js'
import {NodeOperationError} from '../../engine/errors.js'
import {codeOf} from '../../support/errors.js'

const {O_APPEND, O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_TRUNC, O_WRONLY} = constants
const FLAGS = {read: O_RDONLY, write: O_WRONLY | O_CREAT | O_TRUNC, append: O_WRONLY | O_CREAT | O_APPEND}

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'it, or its folder, does not exist',
  EACCES: 'baton has no permission',
  EISDIR: 'it is a folder',
  ELOOP: 'it is a link that leads nowhere',
}

type Rules = Pick<NodeSettings, 'fileRoots' | 'home'>

/** Where a path leads once its links are followed, as far as it exists. */
async function destinationOf(path: string): Promise<string> {
  return realpath(path).catch(async () => join(await destinationOf(dirname(path)), basename(path)))
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way.split(sep)[0] !== '..' && !isAbsolute(way)
}

/** Gives where the path really leads, if nodes may go there. A refusal does not tell whether the file exists. */
export async function permitted(path: string, {fileRoots, home}: Rules): Promise<string> {
  const destination = await destinationOf(resolve(path))
  const roots = await Promise.all(fileRoots.map(destinationOf))
  if (isInside(await destinationOf(home), destination)) {
    throw new NodeOperationError(`Access to ${path} is not allowed: it is in baton's own data folder`)
  }
  if (roots.some((root) => isInside(root, destination))) return destination
  throw new NodeOperationError(`Access to ${path} is not allowed: it is outside N8N_RESTRICT_FILE_ACCESS_TO`, {
    description: `Nodes may use files in ${fileRoots.join(', ')}.`,
  })
}

export async function openFile(path: string, purpose: keyof typeof FLAGS, rules: Rules): Promise<FileHandle> {
  const refusal = (reason: string | undefined, cause?: unknown): Error =>
    new NodeOperationError(`The file ${path} cannot be opened: ${reason}`, {cause})
  // A link that is left at this point dangles, or has just been put there. A pipe would block for ever.
  const file = await open(await permitted(path, rules), FLAGS[purpose] | O_NOFOLLOW | O_NONBLOCK).catch((cause) => {
    throw refusal(REASONS[`${codeOf(cause)}`] ?? codeOf(cause), cause)
  })
  if ((await file.stat()).isFile()) return file
  await file.close()
  throw refusal('it is not an ordinary file')
}
