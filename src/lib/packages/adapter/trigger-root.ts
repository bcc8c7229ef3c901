import {NodeOperationError} from '../../engine/errors.js'
import type {TriggerContext} from '../../engine/trigger.js'
import type {Handlers} from '../call-channel.js'
import type {SubNodeServices} from '../protocol.js'
import type {HostedCall} from './hosted-call.js'

/** Serves a trigger with the nodes beneath it. There is no execution yet, so nothing is recorded and no tool can run. */
export function triggerSubNodes(
  context: TriggerContext,
  hostedCall: HostedCall,
  signal: AbortSignal,
): Handlers<SubNodeServices> {
  const {scope, sandbox} = context
  const refuse = (): never => {
    throw new NodeOperationError(`"${context.node.name}" cannot run a tool before its execution has begun`)
  }
  return {
    async describeSubNode(name) {
      const node = scope.workflow.nodes.find((each) => each.name === name)
      if (!node) throw new NodeOperationError(`The workflow has no node "${name}"`)
      return {...(await hostedCall.factsForSubNode(node, {sandbox, signal})), isBuiltIn: false}
    },
    describeTool: refuse,
    runTool: refuse,
    runWorkflow: refuse,
    noteRun() {},
    async performInLane(_call, host) {
      await host.call('make', undefined, {raise() {}})
      return undefined
    },
  }
}
