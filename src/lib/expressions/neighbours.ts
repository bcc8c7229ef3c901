import type {WorkflowDefinition, WorkflowNode} from '../workflow/definition.js'
import type {Scope} from './scope.js'

interface Index {
  readonly nodes: ReadonlyMap<string, WorkflowNode>
  /** The outputs that feed a node, by that node's name. */
  readonly parents: ReadonlyMap<string, {name: string; output: number}[]>
  /** The nodes that a sub-node is directly beneath. */
  readonly roots: ReadonlyMap<string, string[]>
  /** For each node that has asked, the output of each ancestor that leads to it. */
  readonly branches: Map<string, ReadonlyMap<string, number>>
}

const indexes = new WeakMap<WorkflowDefinition, Index>()

function indexOf(workflow: WorkflowDefinition): Index {
  const known = indexes.get(workflow)
  if (known) return known
  const parents = new Map<string, {name: string; output: number}[]>()
  const roots = new Map<string, string[]>()
  for (const [name, kinds] of Object.entries(workflow.connections)) {
    const above = Object.entries(kinds).flatMap(([kind, outputs]) => (kind === 'main' ? [] : (outputs?.flat() ?? [])))
    roots.set(
      name,
      above.flatMap((target) => target?.node ?? []),
    )
    kinds.main?.forEach((targets, output) => {
      for (const {node} of targets ?? []) parents.set(node, [...(parents.get(node) ?? []), {name, output}])
    })
  }
  const index = {nodes: new Map(workflow.nodes.map((node) => [node.name, node])), parents, roots, branches: new Map()}
  indexes.set(workflow, index)
  return index
}

export function nodeNamed({workflow}: Scope, name: string): WorkflowNode | undefined {
  return indexOf(workflow).nodes.get(name)
}

/** The output of `name` that is nearest upstream of the current node, which `$('name').all()` reads by default. */
export function connectedOutput(scope: Scope, name: string): number {
  return upstreamOutputs(scope).get(name) ?? 0
}

export function isUpstream(scope: Scope, name: string): boolean {
  return upstreamOutputs(scope).has(name)
}

function upstreamOutputs({workflow, node}: Scope): ReadonlyMap<string, number> {
  const {parents, roots, branches} = indexOf(workflow)
  let outputs = branches.get(node.name)
  if (!outputs) {
    const found = new Map<string, number>()
    // A Set's iterator visits what is added meanwhile, which makes this a search by breadth.
    const queue = new Set([node.name])
    for (const child of queue) {
      for (const root of roots.get(child) ?? []) queue.add(root)
      for (const parent of parents.get(child) ?? []) {
        if (!found.has(parent.name)) found.set(parent.name, parent.output)
        queue.add(parent.name)
      }
    }
    outputs = found
    branches.set(node.name, found)
  }
  return outputs
}
