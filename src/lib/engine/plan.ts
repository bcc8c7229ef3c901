import type {ZodType} from 'zod'
import type {JsonObject} from '../support/json.js'
import type {WorkflowDefinition, WorkflowNode} from '../workflow/definition.js'
import {type Edge, Graph} from '../workflow/graph.js'
import {type CompiledParameters, compileParameters} from './compile-parameters.js'
import type {NodeCatalogue, NodeType, Ports} from './node-type.js'
import type {ConnectedTool} from './tool.js'

/** A node with all that can be worked out before it runs. Its parameters are compiled on first use. */
export class PlannedNode {
  readonly ports: Ports
  /** How many inputs the node waits for: all up to the last one that is connected. */
  readonly connectedInputs: number
  private checked?: CompiledParameters
  private unchecked?: CompiledParameters
  private written?: JsonObject

  constructor(
    readonly node: WorkflowNode,
    /** Absent for a type that this process does not have. */
    readonly type: NodeType | undefined,
    /** The outgoing connections, in the order in which they are served. */
    readonly edges: readonly Edge[],
    graph: Graph,
  ) {
    this.ports = {inputs: 1, outputs: 1, ...type?.ports?.(node)}
    this.connectedInputs = (graph.edgesInto(node.name).at(-1)?.input ?? -1) + 1
  }

  get parameters(): CompiledParameters {
    const {node, type} = this
    this.checked ??= compileParameters(
      type?.translate?.(node) ?? node.parameters,
      type?.verbatim,
      type?.schema?.(node.typeVersion),
    )
    return this.checked
  }

  /** As the author wrote them, with the defaults of the top level. This is what `$('X').params` shows. */
  get writtenParameters(): JsonObject {
    const {node, type} = this
    this.written ??= type?.written?.(node)
    if (this.written) return this.written
    const {shape = {}} = (type?.schema?.(node.typeVersion) ?? {}) as {shape?: Record<string, ZodType>}
    const defaults = Object.entries(shape).map(([key, field]) => [key, field.safeParse(undefined).data])
    this.written = {...Object.fromEntries(defaults.filter(([, value]) => value !== undefined)), ...node.parameters}
    return this.written as JsonObject
  }

  get rawParameters(): CompiledParameters {
    this.unchecked ??= compileParameters(this.node.parameters, this.type?.verbatim)
    return this.unchecked
  }
}

export interface Issue {
  readonly node: WorkflowNode
  readonly message: string
}

/** What all executions of one workflow version share. */
export interface WorkflowPlan {
  readonly definition: WorkflowDefinition
  readonly nodes: ReadonlyMap<string, PlannedNode>
  readonly graph: Graph
  /** The legacy order runs level by level; `v1` finishes one branch after another, from the top of the canvas. */
  readonly isLegacyOrder: boolean
  /** What the author left unfinished in the nodes that an execution can reach from `start`. */
  issuesFrom(start: string): readonly Issue[]
  readonly parametersOf: (node: WorkflowNode) => JsonObject
}

export async function planWorkflow(definition: WorkflowDefinition, catalogue: NodeCatalogue): Promise<WorkflowPlan> {
  const graph = new Graph(definition)
  const isLegacyOrder = definition.settings.executionOrder !== 'v1'
  const positions = new Map(definition.nodes.map(({name, position}) => [name, position]))
  const bottomFirst = (a: Edge, b: Edge): number => {
    const [ax, ay] = positions.get(a.to) ?? [0, 0]
    const [bx, by] = positions.get(b.to) ?? [0, 0]
    return by - ay || bx - ax
  }

  const nodes = new Map<string, PlannedNode>()
  for (const node of definition.nodes) {
    // n8n cannot find a node of this name, so a run that reaches it fails there too.
    if (node.name === '__proto__') continue
    const edges = isLegacyOrder ? graph.edgesFrom(node.name) : graph.edgesFrom(node.name).toSorted(bottomFirst)
    nodes.set(node.name, new PlannedNode(node, await catalogue.load(node.type), edges, graph))
  }

  const issues = [...nodes.values()].flatMap(({node, type}) =>
    node.disabled ? [] : (type?.issues?.(node) ?? []).map((message) => ({node, message})),
  )
  const issuesFrom = (start: string): readonly Issue[] => {
    if (issues.length === 0) return issues
    const reachable = new Set([...graph.reachableFrom(start), ...graph.subNodesOf(start, 'ai_tool')])
    return issues.filter(({node}) => reachable.has(node.name))
  }
  const parametersOf = (node: WorkflowNode): JsonObject => nodes.get(node.name)?.writtenParameters ?? node.parameters
  return {definition, nodes, graph, isLegacyOrder, issuesFrom, parametersOf}
}

/** The enabled tools beneath a node, in the order of the file. */
export function toolsBeneath({graph, nodes}: WorkflowPlan, root: string): ConnectedTool[] {
  return graph.subNodesOf(root, 'ai_tool').flatMap((name) => {
    const {node, type} = nodes.get(name) ?? {}
    return node && !node.disabled && type?.tool ? [{node, tool: type.tool}] : []
  })
}
