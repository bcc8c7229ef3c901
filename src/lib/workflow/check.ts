import type {MaybePromise} from '../support/async.js'
import type {Problem, WorkflowDefinition, WorkflowNode} from './definition.js'

export const STICKY_NOTE = 'n8n-nodes-base.stickyNote'

/** As much of a node type as the checks need. */
interface CheckedType {
  readonly versions: readonly number[]
  unsupported?(node: WorkflowNode): MaybePromise<string[]>
}

interface Catalogue {
  load(type: string): Promise<CheckedType | undefined>
  explainAbsence?(type: string): Promise<string | undefined>
}

/** The reasons why a workflow cannot run here. A workflow without any can be published. */
export async function checkWorkflow(definition: WorkflowDefinition, catalogue: Catalogue): Promise<Problem[]> {
  const nodes = definition.nodes.filter(({type}) => type !== STICKY_NOTE)
  const problems = structuralProblems(definition)
  for (const node of nodes) {
    if (!node.disabled) problems.push(...(await unsupportedParts(node, catalogue)))
  }
  return problems
}

/** What is wrong with the graph itself, whichever node types there are. */
export function structuralProblems(definition: WorkflowDefinition): Problem[] {
  return [...duplicateNames(definition.nodes.filter(({type}) => type !== STICKY_NOTE)), ...looseConnections(definition)]
}

function duplicateNames(nodes: readonly WorkflowNode[]): Problem[] {
  const seen = new Set<string>()
  const doubled = new Set<string>()
  for (const {name} of nodes) (seen.has(name) ? doubled : seen).add(name)
  return [...doubled].map((node) => ({node, code: 'duplicate_name', message: `Several nodes are called "${node}"`}))
}

function looseConnections({nodes, connections}: WorkflowDefinition): Problem[] {
  const names = new Set(nodes.map(({name}) => name))
  return Object.entries(connections).flatMap(([from, kinds]) => {
    const targets = Object.values(kinds).flatMap((outputs) => outputs.flatMap((output) => output ?? []))
    return [...new Set(targets.map(({node}) => node))]
      .filter((to) => !names.has(from) || !names.has(to))
      .map((to) => ({
        node: [from, to].find((name) => names.has(name)) ?? null,
        code: 'missing_node',
        message: `"${from}" is connected to "${to}", but there is no node "${names.has(from) ? to : from}"`,
      }))
  })
}

async function unsupportedParts(node: WorkflowNode, catalogue: Catalogue): Promise<Problem[]> {
  const type = await catalogue.load(node.type)
  const problem = (code: string, fault: string): Problem => ({
    node: node.name,
    code,
    message: `Node "${node.name}" ${fault}`,
  })
  if (!type) {
    const why = await catalogue.explainAbsence?.(node.type)
    return [problem('unknown_type', `has the type ${node.type}, which is not available${why ? `: ${why}` : ''}`)]
  }
  if (!type.versions.includes(node.typeVersion)) {
    const known = type.versions.join(', ')
    return [problem('unknown_version', `is version ${node.typeVersion} of ${node.type}; baton runs ${known}`)]
  }
  return ((await type.unsupported?.(node)) ?? []).map((option) =>
    problem('unsupported_option', `uses what baton does not support: ${option}`),
  )
}
