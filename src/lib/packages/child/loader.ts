import {createRequire} from 'node:module'
import {basename, join} from 'node:path'
import type {NodeSettings} from '../../config/nodes.js'
import {NodeOperationError} from '../../engine/errors.js'
import {codeOf} from '../../support/errors.js'
import type {Descriptions} from '../description.js'
import {type InstalledPackage, installedPackages, readJson, splitType} from '../installed.js'
import type {CredentialClass, NodeClass, VersionedClass, WorkflowLibrary} from './classes.js'
import {ModuleGraph} from './module-graph.js'

type Kind = 'nodes' | 'credentials'
type Classes = {nodes: NodeClass | VersionedClass; credentials: CredentialClass}
type Known = Readonly<Record<string, {readonly className: string; readonly sourcePath: string}>>

const require = createRequire(import.meta.url)

const nameOf = (one: Classes[Kind]): string => ('properties' in one ? one : one.description).name

/** Loads the classes of the installed packages, each on first use. */
export class Loader {
  private readonly packages: readonly InstalledPackage[]
  private readonly instances = new Map<string, unknown>()
  private readonly indexes = new Map<string, Known | undefined>()
  private readonly graphs = new Map<string, ModuleGraph>()
  private readonly origins = new Map<unknown, {readonly root: string; readonly file: string}>()

  constructor(readonly settings: NodeSettings) {
    this.packages = installedPackages(settings.packages)
  }

  describe(packageName: string): Descriptions {
    const found = this.packageNamed(packageName)
    const nodes = this.all(found, 'nodes').flatMap((node) => {
      if (!('nodeVersions' in node)) return node.description
      return Object.entries(node.nodeVersions).map(([version, {description}]) => ({
        ...node.description,
        ...description,
        version: Number(version),
      }))
    })
    return {nodes, credentials: this.all(found, 'credentials')}
  }

  node(type: string, version: number): NodeClass {
    const {packageName, name} = splitType(type)
    const node = this.find(this.packageNamed(packageName), 'nodes', name)
    const chosen = node && 'nodeVersions' in node ? node.nodeVersions[version] : node
    if (!chosen) throw new NodeOperationError(`${packageName} has no version ${version} of the node ${name}`)
    return chosen
  }

  /** Whether a package has a class of this very type, and that class gives its root a live object. */
  supplies(type: string, version: number): boolean {
    const {packageName, name} = splitType(type)
    const found = this.packages.find((each) => each.name === packageName)
    return Boolean(found && this.find(found, 'nodes', name) && this.node(type, version).supplyData)
  }

  /** Looks in the asking node's own package first, so that a broken package harms only its own. */
  credential(name: string, askedBy: string): CredentialClass | undefined {
    const own = splitType(askedBy).packageName
    const rank = (each: InstalledPackage): number => (each.name === own ? 0 : this.indexOf(each, 'credentials') ? 1 : 2)
    for (const each of this.packages.toSorted((a, b) => rank(a) - rank(b))) {
      try {
        const found = this.find(each, 'credentials', name)
        if (found) return found
      } catch (error) {
        if (rank(each) < 2) throw error
      }
    }
    return undefined
  }

  /** Whether a node, and the credential types that it may use, can reach the outside only through baton's helpers. */
  usesOnlyHelpers(type: string, credentialTypes: readonly string[]): boolean {
    const {packageName, name} = splitType(type)
    try {
      if (!this.onlyComputes(this.find(this.packageNamed(packageName), 'nodes', name))) return false
      // A type that no package has brings no code.
      return credentialTypes.flatMap((each) => this.credential(each, type) ?? []).every((one) => this.onlyComputes(one))
    } catch {
      return false
    }
  }

  /** A module as the package of this node type sees it, if it has that. */
  dependency<T>(type: string, specifier: string): T | undefined {
    const {root = this.settings.packages} = this.packages.find(({name}) => name === splitType(type).packageName) ?? {}
    const key = `${root} ${specifier}`
    try {
      if (!this.instances.has(key)) this.instances.set(key, createRequire(join(root, 'package.json'))(specifier))
    } catch (error) {
      if (codeOf(error) !== 'MODULE_NOT_FOUND') throw error
      this.instances.set(key, undefined)
    }
    return this.instances.get(key) as T | undefined
  }

  library(type: string): WorkflowLibrary | undefined {
    return this.dependency(type, 'n8n-workflow')
  }

  private onlyComputes(instance: unknown): boolean {
    const origin = this.origins.get(instance)
    if (!origin) return false
    const graph = this.graphs.get(origin.root) ?? new ModuleGraph(origin.root)
    this.graphs.set(origin.root, graph)
    return graph.onlyComputes(origin.file)
  }

  private packageNamed(name: string): InstalledPackage {
    const found = this.packages.find((each) => each.name === name)
    if (!found) throw new NodeOperationError(`The package ${name} is no longer installed`)
    return found
  }

  private find<K extends Kind>(found: InstalledPackage, kind: K, name: string): Classes[K] | undefined {
    const index = this.indexOf(found, kind)
    const entry = index && Object.hasOwn(index, name) ? index[name] : undefined
    if (index) return entry && this.instantiate(found, entry.sourcePath, entry.className)
    return this.all(found, kind).find((each) => nameOf(each) === name)
  }

  /** n8n's own packages say which file holds which class. */
  private indexOf({root}: InstalledPackage, kind: Kind): Known | undefined {
    const key = `${root} ${kind}`
    if (!this.indexes.has(key)) this.indexes.set(key, readJson(join(root, `dist/known/${kind}.json`)))
    return this.indexes.get(key)
  }

  /** By convention, `Acme.node.js` exports the class `Acme`. */
  private all<K extends Kind>(found: InstalledPackage, kind: K): Classes[K][] {
    return found[kind].map((file) => this.instantiate(found, file, basename(file).split('.')[0] ?? ''))
  }

  private instantiate<T>({root}: InstalledPackage, path: string, className: string): T {
    const key = `${root}/${path}`
    if (!this.instances.has(key)) {
      const file = join(root, path)
      const Class = require(file)[className]
      if (typeof Class !== 'function') throw new NodeOperationError(`${file} exports no class ${className}`)
      this.instances.set(key, new Class())
      this.origins.set(this.instances.get(key), {root, file: require.resolve(file)})
    }
    return this.instances.get(key) as T
  }
}
