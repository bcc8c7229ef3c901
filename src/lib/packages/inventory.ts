import type {CredentialDescription, Descriptions, NodeDescription} from './description.js'
import type {HostPool} from './host-pool.js'
import {type InstalledPackage, readJson} from './installed.js'

const LOAD_MS = 30_000

/** What one package offers, learnt without running any of its code in this process. */
export class Inventory {
  /** As text, which takes a fraction of the memory: n8n-nodes-base has 9 MB of them, of which a process uses few. */
  private readonly nodes = new Map<string, string[]>()
  private readonly credentials: ReadonlyMap<string, string>

  private constructor({nodes, credentials}: Descriptions) {
    for (const node of nodes) this.nodes.set(node.name, [...(this.nodes.get(node.name) ?? []), JSON.stringify(node)])
    this.credentials = new Map(credentials.map((type) => [type.name, JSON.stringify(type)]))
  }

  /** n8n's own packages ship their descriptions as JSON. Any other is loaded, in a host of its own. */
  static async of({name, root}: InstalledPackage, hosts: HostPool): Promise<Inventory> {
    const nodes = readJson<NodeDescription[]>(root, 'dist/types/nodes.json')
    if (nodes) return new Inventory({nodes, credentials: readJson(root, 'dist/types/credentials.json') ?? []})
    const host = hosts.apart(LOAD_MS)
    try {
      return new Inventory(JSON.parse(await host.call('describe', name)))
    } finally {
      await host.close()
    }
  }

  /** One for each class that the node has. */
  node(name: string): NodeDescription[] {
    return (this.nodes.get(name) ?? []).map((text) => JSON.parse(text))
  }

  get credentialTypes(): string[] {
    return [...this.credentials.keys()]
  }

  credential(name: string): CredentialDescription | undefined {
    const text = this.credentials.get(name)
    return text === undefined ? undefined : JSON.parse(text)
  }
}
