import {constants} from 'node:fs'
import {lstat, mkdir, writeFile} from 'node:fs/promises'
import {dirname, resolve} from 'node:path'
import type {Readable} from 'node:stream'
import {openFile, permitted} from '../../nodes/system/file-access.js'
import type {Loose} from './classes.js'
import type {NodeCall} from './node-call.js'

/** n8n's `FileSystemHelperFunctions`, within the folders that baton's own nodes may use. */
export function diskHelpers(call: NodeCall): Loose {
  const {settings} = call.loader
  // `isFilePathBlocked` cannot wait, and takes only what `resolvePath` gave.
  const allowed = new Set<string>()
  return {
    async resolvePath(path: unknown) {
      const destination = await permitted(`${path}`, settings).catch(() => undefined)
      if (destination) allowed.add(destination)
      return destination ?? resolve(`${path}`)
    },
    isFilePathBlocked: (path: string) => !allowed.has(path),
    async assertNoSymlinkInPath(path: string) {
      const isLink = (await lstat(path).catch(() => undefined))?.isSymbolicLink()
      if (isLink || (await permitted(path, settings)) !== path) throw call.failure(`${path} leads through a link`)
    },
    ensureParentDirectoryWithoutFollowingSymlinks: async (path: string) =>
      void (await mkdir(dirname(await permitted(path, settings)), {recursive: true})),
    pinDirectory: async () => null,
    createReadStream: async (path: unknown) => (await openFile(`${path}`, 'read', settings)).createReadStream(),
    async writeContentToFile(path: unknown, content: string | Buffer | Readable, flags = 0) {
      await call.begin({label: `Writing ${path}`, isRepeatable: false})
      const file = await openFile(`${path}`, flags & constants.O_APPEND ? 'append' : 'write', settings)
      await writeFile(file, content).finally(() => file.close())
    },
    ...call.lacking('resolveStagingBaseForTarget', 'getStoragePath'),
  }
}
