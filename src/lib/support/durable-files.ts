import {mkdir, open} from 'node:fs/promises'
import {dirname} from 'node:path'

/** A new file's name survives a power cut only once its folder has been synced. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, 'r')
  await handle.sync().finally(() => handle.close())
}

/** Makes a folder that only its owner can enter, if it is not there. */
export async function makeDurableFolder(folder: string): Promise<void> {
  if (await mkdir(folder, {recursive: true, mode: 0o700})) await syncFolder(dirname(folder))
}
