import type {WorkflowDefinition} from './definition.js'

/** A `main` connection: the kind along which items travel. */
export interface Edge {
  readonly from: string
  readonly output: number
  readonly to: string
  readonly input: number
}

/** A workflow's `main` connections, indexed both ways, and its sub-nodes. */
export class Graph {
  private readonly bySource = new Map<string, Edge[]>()
  private readonly byTarget = new Map<string, Edge[]>()
  private readonly subNodes = new Map<string, {readonly node: string; readonly kind: string}[]>()
  private readonly knownBeneath = new Map<string, ReadonlySet<string>>()
  private readonly knownAncestors = new Map<string, ReadonlySet<string>>()

  constructor({connections}: WorkflowDefinition) {
    for (const [from, kinds] of Object.entries(connections)) {
      kinds.main?.forEach((targets, output) => {
        for (const {node: to, index: input} of targets ?? []) {
          const edge = {from, output, to, input}
          append(this.bySource, from, edge)
          append(this.byTarget, to, edge)
        }
      })
      for (const [kind, outputs] of Object.entries(kinds)) {
        const roots = kind === 'main' ? [] : (outputs?.flatMap((targets) => targets ?? []) ?? [])
        for (const root of new Set(roots.map(({node}) => node))) append(this.subNodes, root, {node: from, kind})
      }
    }
    for (const edges of this.byTarget.values()) edges.sort((a, b) => a.input - b.input)
  }

  /** By output, then in the order of the file. */
  edgesFrom(node: string): readonly Edge[] {
    return this.bySource.get(node) ?? []
  }

  /** By input, then in the order of the file. */
  edgesInto(node: string): readonly Edge[] {
    return this.byTarget.get(node) ?? []
  }

  /** The nodes beneath a root by one kind of connection, such as `ai_tool`, in the order of the file. */
  subNodesOf(root: string, kind: string): string[] {
    return (this.subNodes.get(root) ?? []).filter((each) => each.kind === kind).map(({node}) => node)
  }

  /** The nodes beneath a root at any depth, by any kind of connection. */
  allBeneath(root: string): ReadonlySet<string> {
    const known = this.knownBeneath.get(root)
    if (known) return known
    const below = (name: string): string[] => (this.subNodes.get(name) ?? []).map(({node}) => node)
    const reached = new Set(below(root))
    for (const name of reached) for (const node of below(name)) reached.add(node)
    this.knownBeneath.set(root, reached)
    return reached
  }

  /** The node and every node that its items can reach. */
  reachableFrom(node: string): ReadonlySet<string> {
    const reached = new Set([node])
    for (const name of reached) for (const {to} of this.edgesFrom(name)) reached.add(to)
    return reached
  }

  /** Every other node whose items can reach this one. Loops aside, each comes before the nodes that feed it. */
  ancestorsOf(node: string): ReadonlySet<string> {
    const ancestors = this.knownAncestors.get(node) ?? new Set(this.walkUpstream(node).reverse().slice(1))
    this.knownAncestors.set(node, ancestors)
    return ancestors
  }

  /** Post-order, with a stack of its own, as a chain of nodes may be deeper than the call stack. */
  private walkUpstream(start: string): string[] {
    const seen = new Set([start])
    const finished: string[] = []
    const path = [{node: start, pending: [...this.edgesInto(start)]}]
    for (let step = path.at(-1); step; step = path.at(-1)) {
      const parent = step.pending.pop()?.from
      if (parent === undefined) {
        finished.push(step.node)
        path.pop()
      } else if (!seen.has(parent)) {
        seen.add(parent)
        path.push({node: parent, pending: [...this.edgesInto(parent)]})
      }
    }
    return finished
  }
}

function append<T>(index: Map<string, T[]>, node: string, entry: T): void {
  const entries = index.get(node)
  if (entries) entries.push(entry)
  else index.set(node, [entry])
}
