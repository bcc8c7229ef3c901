import {existsSync, readFileSync} from 'node:fs'
import {join} from 'node:path'
import {BatonError, messageOf} from '../support/errors.js'

export interface InstalledPackage {
  readonly name: string
  readonly version: string
  readonly license?: string
  readonly root: string
  /** The files of its classes, relative to `root`. */
  readonly nodes: readonly string[]
  readonly credentials: readonly string[]
}

interface Manifest {
  readonly version: string
  readonly license?: string
  readonly dependencies?: Readonly<Record<string, string>>
  readonly n8n?: {readonly nodes?: string[]; readonly credentials?: string[]}
}

/** One of the JSON files of a package, if it has that. */
export function readJson<T>(...path: string[]): T | undefined {
  const file = join(...path)
  try {
    return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined
  } catch (cause) {
    throw new BatonError('failed', 'broken-package', `${file} cannot be read: ${messageOf(cause)}`, {cause})
  }
}

/** The names of all that was installed into the folder by name, whether it holds nodes or not. */
export function dependenciesOf(folder: string): string[] {
  return Object.keys(readJson<Manifest>(folder, 'package.json')?.dependencies ?? {})
}

/** The node packages among them. One that is only a dependency of another offers nothing. */
export function installedPackages(folder: string): InstalledPackage[] {
  return dependenciesOf(folder).flatMap((name) => {
    const root = join(folder, 'node_modules', name)
    const {n8n, version = '', license} = readJson<Manifest>(root, 'package.json') ?? {}
    return n8n ? {name, version, license, root, nodes: n8n.nodes ?? [], credentials: n8n.credentials ?? []} : []
  })
}

/** A node's type is its package's name, a dot, and its own name. */
export function splitType(type: string): {packageName: string; name: string} {
  const dot = type.lastIndexOf('.')
  return {packageName: type.slice(0, Math.max(dot, 0)), name: type.slice(dot + 1)}
}
