import type {WorkflowDefinition} from './definition.js'

/** A `main` connection: the kind along which items travel. */
export interface Edge {
  readonly from: string
  readonly output: number
  readonly to: string
  readonly input: number
}

/** A workflow's `main` connections, indexed both ways, and its tools. */
export class Graph {
  private readonly bySource = new Map<string, Edge[]>()
  private readonly byTarget = new Map<string, Edge[]>()
  private readonly tools = new Map<string, Set<string>>()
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
      for (const {node} of kinds.ai_tool?.flatMap((targets) => targets ?? []) ?? []) {
        this.tools.set(node, (this.tools.get(node) ?? new Set<string>()).add(from))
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

  /** The nodes that are connected to this one as its tools, in the order of the file. */
  toolsOf(node: string): Iterable<string> {
    return this.tools.get(node) ?? []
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

function append(index: Map<string, Edge[]>, node: string, edge: Edge): void {
  const edges = index.get(node)
  if (edges) edges.push(edge)
  else index.set(node, [edge])
}
