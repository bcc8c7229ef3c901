import {nodeRunName} from '../../engine/effects.js'
import type {Effect} from '../../engine/host.js'
import type {NodeContext, NodeResult, NodeType} from '../../engine/node-type.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Handlers} from '../call-channel.js'
import type {NodeDescription} from '../description.js'
import {countMain, isPartOfAnAgent} from '../limits.js'
import type {NodeServices} from '../protocol.js'
import {Described} from './described.js'
import {HostedCall} from './hosted-call.js'
import type {HostedType, Hosting} from './hosting.js'
import {triggerOf} from './triggers.js'

/** Operations that pause the execution until someone answers on a page of n8n's. */
const WAITING_OPERATIONS = ['sendAndWait', 'dispatchAndWait']
const RENEWAL: Effect = {label: 'Renewing a credential', isRepeatable: true}

/** Presents a package's node as any other. `type` differs from `classType` when it is that node as a tool. */
export function hostedNode(
  type: string,
  classType: string,
  descriptions: readonly NodeDescription[],
  hosting: Hosting,
): NodeType {
  const versionsOf = ({version}: NodeDescription): number[] => [version].flat()
  const [first] = descriptions as [NodeDescription]
  const known = new WeakMap<WorkflowNode, Described>()
  const describe = (node: WorkflowNode): Described => {
    const description = descriptions.find((each) => versionsOf(each).includes(node.typeVersion)) ?? first
    const described = known.get(node) ?? new Described(node, description, type !== classType)
    known.set(node, described)
    return described
  }
  const hosted: HostedType = {...hosting, type: classType, describe}
  const trigger = triggerOf(first, hosted)
  return {
    type,
    trigger,
    callsOutAtOnce: !trigger,
    versions: descriptions.flatMap(versionsOf).sort((a, b) => a - b),
    // A trigger's parameters have done their work by the time that it runs.
    translate: (node) => (trigger ? {} : describe(node).node.parameters),
    written: (node) => describe(node).node.parameters,
    issues: (node) => describe(node).issues(),
    tool: type === classType ? undefined : {description: (node) => describe(node).toolDescription()},
    ports(node) {
      const {inputs, outputs} = describe(node).description
      return {inputs: countMain(inputs), outputs: countMain(outputs)}
    },
    unsupported(node) {
      const {description, node: complete} = describe(node)
      if (isPartOfAnAgent(description)) return ['being a part of an AI agent']
      const waits = WAITING_OPERATIONS.includes(`${complete.parameters.operation}`)
      return waits ? ['an operation that waits for a response'] : []
    },
    run: trigger ? ({inputs}) => ({outputs: inputs.map((items) => items ?? [])}) : (context) => run(context, hosted),
  }
}

async function run(context: NodeContext<unknown>, hosted: HostedType): Promise<NodeResult> {
  const {host, scope, inputs, items, effects} = context
  const {credentials, files} = host
  const environment = {
    scope,
    inputs,
    credentials,
    files,
    effects,
    host,
    staticData: await host.staticData(),
    state: context.state(),
  }
  const hostedCall = new HostedCall(hosted.describe(context.node).node, environment, hosted)
  const parameters = Array.from({length: Math.max(items.length, 1)}, (_, index) => context.parameters.forItem(index))
  const facts = hostedCall.factsFor(hosted.type, parameters)
  const services = notingRenewals(hostedCall.services, context)
  const outputs = hostedCall.accept(await hosted.hosts.call('execute', facts, services, host.signal))
  return outputs ? {outputs} : {outputs: [], leavesNoRun: true}
}

/**
 * A node may wait for a login before its first request, and must lend its slot meanwhile. The login has a place apart
 * from the numbered calls, since the next run may not need one.
 */
function notingRenewals(services: Handlers<NodeServices>, {host, scope}: NodeContext<unknown>): Handlers<NodeServices> {
  return {
    ...services,
    async updateCredential(wanted, caller) {
      const nodeRun = nodeRunName(scope)
      const place = {nodeRun, name: `${nodeRun}renewal`}
      await host.effects.begin(place, RENEWAL)
      const fields = await services.updateCredential(wanted, caller)
      host.effects.finish(place, RENEWAL, null)
      return fields
    },
  }
}
