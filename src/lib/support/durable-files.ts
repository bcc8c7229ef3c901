import {closeSync, fsyncSync, mkdirSync, openSync} from 'node:fs'
import {mkdir, open} from 'node:fs/promises'
import {dirname, resolve} from 'node:path'

/** Never for a SQLite database that this process has open: closing the descriptor would drop SQLite's locks. */
export async function syncFile(file: string): Promise<void> {
  const handle = await open(file, 'r')
  await handle.sync().finally(() => handle.close())
}

/** A new file's name survives a power cut only once its folder has been synced. */
export function syncFolder(folder: string): Promise<void> {
  return syncFile(folder)
}

/** Makes a folder that only its owner can enter, if it is not there. */
export async function makeDurableFolder(folder: string): Promise<void> {
  const first = await mkdir(folder, {recursive: true, mode: 0o700})
  for (const parent of parentsOfNew(folder, first)) await syncFolder(parent)
}

/** For the boot, when nothing waits for the event loop. */
export function syncFolderNow(folder: string): void {
  const descriptor = openSync(folder, 'r')
  try {
    fsyncSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

export function makeDurableFolderNow(folder: string): void {
  const first = mkdirSync(folder, {recursive: true, mode: 0o700})
  for (const parent of parentsOfNew(folder, first)) syncFolderNow(parent)
}

/** `first` is the topmost folder that `mkdir` had to make. */
function* parentsOfNew(folder: string, first: string | undefined): Generator<string> {
  if (!first) return
  for (let made = resolve(folder); made.startsWith(resolve(first)); made = dirname(made)) yield dirname(made)
}
