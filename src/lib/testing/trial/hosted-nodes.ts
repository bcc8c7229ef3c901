import type {NodeContext, NodeType} from '../../engine/node-type.js'
import {PlannedNode, type WorkflowPlan} from '../../engine/plan.js'
import type {Packages} from '../../nodes/packages.js'

// A package's code could reach the world by any means, so none is loaded. Tests thus need none installed.

const TRIGGER_TYPE = /(trigger|\.emailReadImap)$/i

const unused = (): Promise<never> => Promise.reject(new Error('A test runs no code of a package'))

/** The seam refuses every such effect. */
async function callOut({effects, node}: NodeContext<unknown>): Promise<never> {
  await effects.begin(0, {label: `it is a hosted node, ${node.type}`, isRepeatable: false})
  return unused()
}

function typeCalled(type: string): NodeType {
  const known = {type, versions: [], isHosted: true}
  if (!TRIGGER_TYPE.test(type)) return {...known, translate: () => ({}), run: callOut}
  return {
    ...known,
    trigger: {kind: 'listen', listen: unused},
    translate: () => ({}),
    run: ({items}) => ({outputs: [items]}),
  }
}

/** Has every type that baton lacks, as one that calls out. */
export const ANY_PACKAGE: Packages = {
  node: async (type) => typeCalled(type),
  credential: async (type) => ({
    lineage: [type],
    fields: [],
    withDefaults: (fields) => fields,
    send: (_call, context) => callOut(context),
  }),
  credentialTypes: async () => [],
  memory: async () => ({load: unused, add: callOut}),
  close: async () => {},
}

/** With no description of a hosted node at hand, its connections tell how many outputs it has, and whether it is a tool. */
export function describeHostedNodes(plan: WorkflowPlan): WorkflowPlan {
  const nodes = new Map(plan.nodes)
  for (const [name, {node, type, edges}] of plan.nodes) {
    if (!type?.isHosted) continue
    const {main = [], ai_tool: asTool} = plan.definition.connections[name] ?? {}
    const outputs = Math.max(1, main.length - Number(node.onError === 'continueErrorOutput'))
    const described = {...type, ports: () => ({outputs}), tool: asTool && {description: () => name}}
    nodes.set(name, new PlannedNode(node, described, edges, plan.graph))
  }
  return {...plan, nodes}
}
