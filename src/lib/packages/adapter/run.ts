import {nodeRunName} from '../../engine/effects.js'
import type {Effect} from '../../engine/host.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import type {JsonObject} from '../../support/json.js'
import type {Item} from '../../workflow/items.js'
import {modelNamedIn} from '../../workflow/tokens.js'
import type {Handlers} from '../call-channel.js'
import type {ActionRequest, ActionResponse, ExecuteReport, NodeServices} from '../protocol.js'
import {runActions} from './actions.js'
import {onceEach, type StoredRequest} from './approved-calls.js'
import {abridgedFacts, HostedCall} from './hosted-call.js'
import type {HostedType} from './hosting.js'
import {RootCall} from './root-call.js'
import {askingOf} from './waiting.js'

type UpdateCredential = Handlers<NodeServices>['updateCredential']

const RENEWAL: Effect = {label: 'Renewing a credential', isRepeatable: true}

/**
 * Runs a hosted node. One that returns actions in the place of items is called again with their results, and each
 * request is stored, so that the node goes on from its last one in any process.
 */
export async function runHosted(context: NodeContext<unknown>, hosted: HostedType): Promise<NodeResult> {
  const {subNodes, effects} = context
  for (;;) {
    const request = subNodes.state as StoredRequest | undefined
    const response = request && (await runActions(request, context))
    if (subNodes.waitingFor) return {outputs: [], pause: subNodes.waitingFor}
    const result = await callOnce(context, hosted, response)
    if (!('actions' in result)) return result as NodeResult
    subNodes.beginRound(onceEach(result, response?.actionResponses) as object as JsonObject)
    await effects.startOver()
  }
}

async function callOnce(
  context: NodeContext<unknown>,
  hosted: HostedType,
  response: ActionResponse | undefined,
): Promise<NodeResult | ActionRequest> {
  const {host, scope, inputs, items, effects} = context
  const {credentials, files} = host
  const described = hosted.describe(context.node)
  const asking = await askingOf(context, described)
  const staticData = await host.staticData()
  const environment = {scope, inputs, credentials, files, effects, host, staticData, state: context.state()}
  const hostedCall = new HostedCall(described.node, environment, hosted)
  const parameters = Array.from({length: Math.max(items.length, 1)}, (_, index) => context.parameters.forItem(index))
  const atHand = described.credentialTypes().map((type) => [type, credentials.peek(described.node, type)])
  const facts = Object.assign(hostedCall.factsFor(hosted.type, parameters), {
    response,
    answerLink: asking?.answerLink,
    credentials: Object.fromEntries(atHand),
  })
  const root = new RootCall(context, hostedCall)
  const own = hostedCall.services
  const services = Object.assign(own, root.services, {updateCredential: notingRenewals(own.updateCredential, context)})

  const report = await root.run((signal) => hosted.hosts.call('execute', abridgedFacts(facts), services, signal))
  if (!report || root.pause) return {outputs: [], pause: root.pause}
  const outputs = hostedCall.accept(report, root.hasRunTools ? await host.staticData() : staticData)
  if (report.request) return JSON.parse(report.request) as ActionRequest
  if (asking && report.waitTill !== undefined) return asking.waiting
  if (described.isApproval) return {outputs: [failuresIn(outputs)]}
  if (!outputs) return {outputs: [], leavesNoRun: true}
  const outputCount = typeof described.description.outputs === 'string' ? outputs.length || 1 : undefined
  return {outputs, outputCount, metadata: metadataOf(report, facts.parameters[0])}
}

/** An approval that did not get to ask may pass its input on. The model wrote that, and it must not pass for an answer. */
function failuresIn([items = []]: Item[][] = []): Item[] {
  return items.flatMap(({json, error}) => {
    const failure = json.error ?? error?.message
    return failure === undefined ? [] : {json: {error: failure}}
  })
}

function metadataOf({tokenUsage}: ExecuteReport, parameters: JsonObject | undefined): NodeResult['metadata'] {
  if (!tokenUsage) return undefined
  const [inputTokens, outputTokens] = [Number(tokenUsage.inputTokens) || 0, Number(tokenUsage.outputTokens) || 0]
  return {tokenUsage: {inputTokens, outputTokens}, model: modelNamedIn(parameters)}
}

/**
 * A node may wait for a login before its first request, and must lend its slot meanwhile. The login has a place apart
 * from the numbered calls, since the next run may not need one.
 */
function notingRenewals(update: UpdateCredential, {host, scope}: NodeContext<unknown>): UpdateCredential {
  return async (wanted, caller) => {
    const nodeRun = nodeRunName(scope)
    const place = {nodeRun, name: `${nodeRun}renewal`}
    await host.effects.begin(place, RENEWAL)
    const fields = await update(wanted, caller)
    host.effects.finish(place, RENEWAL, null)
    return fields
  }
}
