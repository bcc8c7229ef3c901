import {isDeepStrictEqual} from 'node:util'
import type {Settings} from '../config/settings.js'
import {NodeOperationError} from '../engine/errors.js'
import type {NodeType} from '../engine/node-type.js'
import {installCommand, type PackageCredential, type PackageMemory, type Packages} from '../nodes/packages.js'
import {messageOf} from '../support/errors.js'
import type {Logger} from '../support/log.js'
import type {WorkflowNode} from '../workflow/definition.js'
import {Described} from './adapter/described.js'
import {HostedMemory} from './adapter/hosted-memory.js'
import {hostedNode} from './adapter/hosted-node.js'
import type {Hosting} from './adapter/hosting.js'
import {sendWithHostedCredential} from './adapter/http-credentials.js'
import {credentialFields, fieldsWithDefaults} from './credential-fields.js'
import {type FoundType, findType} from './derived-types.js'
import {type CredentialDescription, withAncestors} from './description.js'
import {HostPool} from './host-pool.js'
import {type InstalledPackage, installedPackages, splitType} from './installed.js'
import {Inventory} from './inventory.js'
import {whyUnusable} from './limits.js'
import {RetriedLoad} from './retried-load.js'

type Absent = {readonly absence: string}

/** The installed packages. The folder is read again whenever a type is missing, so a new one needs no restart. */
export class HostedPackages implements Packages {
  private readonly hosting: Hosting
  private readonly inventories = new Map<string, RetriedLoad<Inventory>>()
  private readonly described = new WeakMap<WorkflowNode, Described>()
  private readonly folder: string
  private installed: readonly InstalledPackage[]

  constructor(settings: Settings, log: Logger) {
    this.folder = settings.nodes.packages
    this.installed = installedPackages(this.folder)
    this.hosting = {
      hosts: new HostPool(settings.nodes, log),
      http: settings.http,
      log,
      describeSubNode: (node) => this.describe(node),
    }
  }

  async node(type: string): Promise<NodeType | Absent> {
    const found = await this.find(type)
    return 'absence' in found ? found : hostedNode(type, found, this.hosting)
  }

  async credential(type: string): Promise<PackageCredential | undefined> {
    // A broken package is tried again only for a type that no other has.
    let inventories = await this.loaded((load) => load.latest())
    if (!inventories.some((inventory) => inventory.credential(type))) {
      this.lookAgain()
      inventories = await this.loaded((load) => load.get())
    }
    const find = (name: string): CredentialDescription | undefined =>
      inventories.map((inventory) => inventory.credential(name)).find(Boolean)
    if (!find(type)) return undefined
    const {lineage, properties} = withAncestors(type, find)
    return {
      lineage,
      fields: credentialFields(properties),
      withDefaults: (given) => fieldsWithDefaults(properties, given),
      send: (call, context, itemIndex) =>
        sendWithHostedCredential(call, {credentialType: type, itemIndex}, context, this.hosting),
    }
  }

  async credentialTypes(): Promise<string[]> {
    this.lookAgain()
    return (await this.loaded((load) => load.latest())).flatMap(({credentialTypes}) => credentialTypes)
  }

  async memory(node: WorkflowNode): Promise<PackageMemory> {
    return new HostedMemory(await this.describe(node), this.hosting)
  }

  close(): Promise<void> {
    return this.hosting.hosts.close()
  }

  private lookAgain(): void {
    const now = installedPackages(this.folder)
    if (isDeepStrictEqual(now, this.installed)) return
    for (const old of this.installed) {
      if (!now.some((each) => isDeepStrictEqual(each, old))) this.inventories.delete(old.name)
    }
    this.installed = now
    this.hosting.hosts.renew()
  }

  private async find(type: string): Promise<FoundType | Absent> {
    const found = await this.findInstalled(type)
    if (!('absence' in found)) return found
    this.lookAgain()
    return this.findInstalled(type)
  }

  private async findInstalled(type: string): Promise<FoundType | Absent> {
    const {packageName} = splitType(type)
    const unusable = whyUnusable(type)
    if (unusable) return {absence: unusable}
    const found = this.installed.find((each) => each.name === packageName)
    if (!found) return {absence: packageName ? `install its package with "${installCommand(packageName)}"` : ''}
    const label = `${found.name}@${found.version}`
    try {
      const inventory = await this.inventoryOf(found).get()
      return findType(type, (each) => inventory.node(splitType(each).name)) ?? {absence: `${label} has no such node`}
    } catch (error) {
      return {absence: `${label} cannot be loaded: ${messageOf(error)}`}
    }
  }

  private async describe(node: WorkflowNode): Promise<Described> {
    const known = this.described.get(node)
    if (known) return known
    const found = await this.find(node.type)
    if ('absence' in found)
      throw new NodeOperationError(`The node type ${node.type} is not available: ${found.absence}`)
    const described = new Described(node, found)
    this.described.set(node, described)
    return described
  }

  private async loaded(ask: (load: RetriedLoad<Inventory>) => Promise<Inventory>): Promise<Inventory[]> {
    const outcomes = await Promise.allSettled(this.installed.map((each) => ask(this.inventoryOf(each))))
    return outcomes.flatMap((each) => (each.status === 'fulfilled' ? each.value : []))
  }

  private inventoryOf(found: InstalledPackage): RetriedLoad<Inventory> {
    const inventory = this.inventories.get(found.name) ?? new RetriedLoad(() => Inventory.of(found, this.hosting.hosts))
    this.inventories.set(found.name, inventory)
    return inventory
  }
}
