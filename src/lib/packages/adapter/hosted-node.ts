import type {NodeType} from '../../engine/node-type.js'
import type {Tool} from '../../engine/tool.js'
import {schemaFromAi} from '../../nodes/tools/from-ai.js'
import {ONE_TEXT} from '../../nodes/tools/input-schema.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {FoundType} from '../derived-types.js'
import type {NodeDescription} from '../description.js'
import {countMain, mayInclude, unusableOptions} from '../limits.js'
import {Described} from './described.js'
import type {HostedType, Hosting} from './hosting.js'
import {runHosted} from './run.js'
import {triggerOf} from './triggers.js'
import {unsupportedWaits} from './waiting.js'

/** Presents a package's node as any other. */
export function hostedNode(type: string, found: FoundType, hosting: Hosting): NodeType {
  const {classType, descriptions} = found
  const known = new WeakMap<WorkflowNode, Described>()
  const describe = (node: WorkflowNode): Described => {
    const described = known.get(node) ?? new Described(node, found)
    known.set(node, described)
    return described
  }
  const hosted: HostedType = {...hosting, type: classType, describe}
  const trigger = triggerOf(descriptions[0] as NodeDescription, hosted)
  return {
    type,
    trigger,
    isHosted: true,
    isBrief: !trigger,
    versions: descriptions.flatMap(({version}) => version).sort((a, b) => a - b),
    tool: toolOf(found, describe),
    // A trigger's parameters have done their work by the time that it runs.
    translate: (node) => (trigger ? {} : describe(node).node.parameters),
    written: (node) => describe(node).node.parameters,
    issues: (node) => describe(node).issues(),
    needs: (node) => ({credentialTypes: describe(node).credentialTypes()}),
    ports(node) {
      const {inputs, outputs} = describe(node).description
      return {inputs: countMain(inputs), outputs: countMain(outputs)}
    },
    unsupported: (node) => [...unusableOptions(describe(node).node), ...unsupportedWaits(describe(node))],
    run: trigger
      ? ({inputs}) => ({outputs: inputs.map((items) => items ?? [])})
      : (context) => runHosted(context, hosted),
  }
}

function toolOf({use, descriptions}: FoundType, describe: HostedType['describe']): Tool | undefined {
  const description = (node: WorkflowNode): string => describe(node).toolDescription()
  if (use !== 'itself') return {description, isApproval: use === 'approval'}
  if (!descriptions.some(({outputs}) => mayInclude(outputs, 'ai_tool'))) return undefined
  // A node that was made to be a tool takes one text, unless its author leaves parameters to the model.
  const takesText = ({parameters}: WorkflowNode): boolean =>
    Object.keys(schemaFromAi(parameters).properties).length === 0
  return {description, inputSchema: (node) => (takesText(node) ? ONE_TEXT : undefined)}
}
