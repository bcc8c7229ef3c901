import type {Settings} from '../config/settings.js'
import type {NodeType} from '../engine/node-type.js'
import {installCommand, type PackageCredential, type Packages} from '../nodes/packages.js'
import {messageOf} from '../support/errors.js'
import type {Logger} from '../support/log.js'
import {hostedNode} from './adapter/hosted-node.js'
import type {Hosting} from './adapter/hosting.js'
import {sendWithHostedCredential} from './adapter/http-credentials.js'
import {type CredentialDescription, withAncestors} from './description.js'
import {HostPool} from './host-pool.js'
import {type InstalledPackage, installedPackages, splitType} from './installed.js'
import {Inventory} from './inventory.js'
import {whyUnusable} from './limits.js'
import {RetriedLoad} from './retried-load.js'

/** The packages that were installed when this process first needed one. */
export class HostedPackages implements Packages {
  private readonly hosting: Hosting
  private readonly inventories = new Map<string, RetriedLoad<Inventory>>()
  private readonly installed: readonly InstalledPackage[]

  constructor(settings: Settings, log: Logger) {
    this.installed = installedPackages(settings.nodes.packages)
    this.hosting = {hosts: new HostPool(settings.nodes, log), http: settings.http, log}
  }

  async node(type: string): Promise<NodeType | {readonly absence: string}> {
    const {packageName, name} = splitType(type)
    const unusable = whyUnusable(type)
    if (unusable) return {absence: unusable}
    const found = this.installed.find((each) => each.name === packageName)
    if (!found) return {absence: packageName ? `install its package with "${installCommand(packageName)}"` : ''}
    const label = `${found.name}@${found.version}`
    try {
      const inventory = await this.inventoryOf(found).get()
      const own = inventory.node(name)
      if (own.length > 0) return hostedNode(type, type, own, this.hosting)
      // No package holds the types of tools: each stands for the node of the same name without `Tool`.
      const tools = inventory.node(name.replace(/Tool$/, '')).filter(({usableAsTool}) => usableAsTool)
      if (tools.length > 0) return hostedNode(type, type.replace(/Tool$/, ''), tools, this.hosting)
      return {absence: `${label} has no such node`}
    } catch (error) {
      return {absence: `${label} cannot be loaded: ${messageOf(error)}`}
    }
  }

  async credential(type: string): Promise<PackageCredential | undefined> {
    // A broken package is tried again only for a type that no other has.
    let inventories = await this.loaded((load) => load.latest())
    if (!inventories.some((inventory) => inventory.credential(type)))
      inventories = await this.loaded((load) => load.get())
    const find = (name: string): CredentialDescription | undefined =>
      inventories.map((inventory) => inventory.credential(name)).find(Boolean)
    if (!find(type)) return undefined
    const {lineage, properties} = withAncestors(type, find)
    return {
      lineage,
      fields: properties.filter((field) => field.type !== 'notice').map(({name}) => name),
      send: (call, context, itemIndex) =>
        sendWithHostedCredential(call, {credentialType: type, itemIndex}, context, this.hosting),
    }
  }

  close(): Promise<void> {
    return this.hosting.hosts.close()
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
