import {pipeline} from 'node:stream/promises'
import type {ExecutionHost} from '../../engine/host.js'
import type {BinaryData} from '../../workflow/items.js'
import {openFile, permitted} from './file-access.js'

/** The files that a glob pattern matches, in order of name. */
export async function findFiles(pattern: string, {settings, signal}: ExecutionHost): Promise<string[]> {
  const {glob, isDynamicPattern} = await import('tinyglobby')
  const steps = pattern.split('/')
  const firstWild = steps.findIndex((step) => step && isDynamicPattern(step))
  const base = steps.slice(0, firstWild).map((step) => `${step.replace(/\\(.)/g, '$1')}/`)
  // The search itself must not start outside the permitted folders.
  const cwd = base.join('') || './'
  await permitted(cwd, settings)
  const found = await glob(steps.slice(firstWild).join('/'), {cwd, expandDirectories: false, signal})
  return found.sort().map((path) => base.join('') + path)
}

export async function readFromDisk(path: string, {settings, files}: ExecutionHost): Promise<BinaryData> {
  const file = await openFile(path, 'read', settings)
  return files.write(file.createReadStream(), {fileName: path}).finally(() => file.close())
}

export async function writeToDisk(
  path: string,
  content: BinaryData,
  appends: boolean,
  host: ExecutionHost,
): Promise<void> {
  const file = await openFile(path, appends ? 'append' : 'write', host.settings)
  await pipeline(host.files.stream(content), file.createWriteStream())
}
