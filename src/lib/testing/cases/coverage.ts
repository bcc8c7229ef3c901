import type {PlannedNode} from '../../engine/plan.js'
import type {RunData} from '../../workflow/items.js'
import type {Subject} from '../shelf.js'
import {outputsOf} from '../trial/outcome.js'

export interface WorkflowCoverage {
  readonly workflow: string
  readonly file: string
  readonly nodes: number
  readonly branches: number
  readonly unreachedNodes: string[]
  /** The connected outputs of nodes with several, on which no case put an item. */
  readonly unreachedBranches: {node: string; output: number; label: string}[]
}

const OUTPUT_NAMES: Readonly<Record<string, readonly string[]>> = {
  'n8n-nodes-base.if': ['true', 'false'],
  'n8n-nodes-base.splitInBatches': ['done', 'loop'],
}

/** Which nodes and branches the cases have reached, in each workflow that was run. */
export class Coverage {
  /** By node, the outputs that have had items. */
  private readonly reached = new Map<Subject, Map<string, Set<number>>>()

  note(subject: Subject, runData: RunData): void {
    const nodes = this.reached.get(subject) ?? new Map<string, Set<number>>()
    this.reached.set(subject, nodes)
    for (const [name, runs] of Object.entries(runData)) {
      const outputs = nodes.get(name) ?? new Set()
      nodes.set(name, outputs)
      for (const {data} of runs) {
        for (const [output, items] of outputsOf(data).entries()) if (items.length > 0) outputs.add(output)
      }
    }
  }

  report(): WorkflowCoverage[] {
    const all = [...this.reached].map(([subject, reached]) => {
      const nodes = subject.runnableNodes()
      const branches = nodes.flatMap(branchesOf)
      return {
        workflow: subject.name,
        file: subject.file,
        nodes: nodes.length,
        branches: branches.length,
        unreachedNodes: nodes.map(({node}) => node.name).filter((name) => !reached.has(name)),
        unreachedBranches: branches.filter(({node, output}) => !reached.get(node)?.has(output)),
      }
    })
    return all.sort((a, b) => a.file.localeCompare(b.file))
  }
}

function branchesOf({node, ports, edges}: PlannedNode): WorkflowCoverage['unreachedBranches'] {
  const hasErrorOutput = node.onError === 'continueErrorOutput'
  if (ports.outputs < 2 && !hasErrorOutput) return []
  const labelOf = (output: number): string => {
    if (hasErrorOutput && output === ports.outputs) return 'error'
    return ports.outputs < 2 ? 'success' : (OUTPUT_NAMES[node.type]?.[output] ?? `output ${output}`)
  }
  const connected = [...new Set(edges.map(({output}) => output))].sort((a, b) => a - b)
  return connected.map((output) => ({node: node.name, output, label: labelOf(output)}))
}
