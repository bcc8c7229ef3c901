import type {NodeContext} from '../../engine/node-type.js'
import type {TriggerContext} from '../../engine/trigger.js'
import type {ChatMessage, PackageMemory} from '../../nodes/packages.js'
import type {Json, JsonObject} from '../../support/json.js'
import type {Described} from './described.js'
import {HostedCall} from './hosted-call.js'
import type {Hosting} from './hosting.js'
import {RootCall} from './root-call.js'
import {triggerSubNodes} from './trigger-root.js'
import {inTime} from './triggers.js'

/** A package's memory node, beneath a node of baton's own. */
export class HostedMemory implements PackageMemory {
  constructor(
    private readonly described: Described,
    private readonly hosting: Hosting,
  ) {}

  async load(context: TriggerContext, json: JsonObject): Promise<Json[]> {
    const {described, hosting} = this
    const {credentials, files, memories} = context
    const scope = {...context.scope, inputs: [[{json}]]}
    const hostedCall = new HostedCall(described.node, {scope, credentials, files, memories, staticData: {}}, hosting)
    const facts = {...hostedCall.factsFor(described.classType, [{}]), use: {kind: 'load'} as const}
    const messages = await inTime(context, hosting, (overdue) => {
      const services = {...hostedCall.services, ...triggerSubNodes(context, hostedCall, overdue)}
      return hosting.hosts.call('useMemory', facts, services, overdue)
    })
    return JSON.parse(messages)
  }

  async add(context: NodeContext<unknown>, message: ChatMessage): Promise<void> {
    const {described, hosting} = this
    const {host, scope, effects} = context
    const {credentials, files} = host
    const hostedCall = new HostedCall(
      described.node,
      {scope, credentials, files, effects, host, staticData: {}},
      hosting,
    )
    const facts = {...hostedCall.factsFor(described.classType, [{}]), use: {kind: 'add', ...message} as const}
    const root = new RootCall(context, hostedCall)
    await root.run((signal) =>
      hosting.hosts.call('useMemory', facts, {...hostedCall.services, ...root.services}, signal),
    )
  }
}
