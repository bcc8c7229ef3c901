import {valueResponse} from '../../engine/responses.js'
import type {CallContext, Reception, ReplyPlan, Trigger, TriggerContext} from '../../engine/trigger.js'
import {ticksOfTimes} from '../../nodes/triggers/cron.js'
import {MAX_TIMER_MS} from '../../support/async.js'
import {BatonError} from '../../support/errors.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import type {NodeDescription} from '../description.js'
import {countMain, mayInclude} from '../limits.js'
import type {CallFacts} from '../protocol.js'
import {HostedCall} from './hosted-call.js'
import type {HostedType, Hosting} from './hosting.js'
import {triggerSubNodes} from './trigger-root.js'
import {webhooksOf} from './webhooks.js'

const EVERY_MINUTE = {item: [{mode: 'everyMinute'}]}

export function triggerOf(description: NodeDescription, hosted: HostedType): Trigger | undefined {
  if (description.polling) return polling(hosted)
  if (description.webhooks?.some(({restartWebhook}) => !restartWebhook)) return called(hosted)
  return countMain(description.inputs) === 0 && countMain(description.outputs) > 0 ? listening(hosted) : undefined
}

async function open(
  context: TriggerContext,
  hosted: HostedType,
  body?: Json,
): Promise<{hostedCall: HostedCall; facts: CallFacts}> {
  const {credentials, files, memories} = context
  const described = hosted.describe(context.node)
  // The nodes beneath a trigger see the body of its call as their item.
  const showsBody = isJsonObject(body) && mayInclude(described.description.inputs, 'ai_')
  const scope = showsBody ? {...context.scope, inputs: [[{json: body}]]} : context.scope
  const hostedCall = new HostedCall(
    described.node,
    {scope, credentials, files, memories, staticData: await context.staticData()},
    hosted,
  )
  const {publicUrl, paths} = hosted.http
  const urls = webhooksOf(described, scope.execution.workflowId).map(({name, path}) => [
    name,
    `${publicUrl}/${paths.webhook}/${path.replace(/[ #%?]/g, encodeURIComponent)}`,
  ])
  const parameters = described.complete(await context.parameters())
  return {hostedCall, facts: hostedCall.factsFor(hosted.type, [parameters], Object.fromEntries(urls))}
}

function polling(hosted: HostedType): Trigger {
  return {
    kind: 'poll',
    ticks: (_node, {pollTimes = EVERY_MINUTE}, timezone) => ticksOfTimes(pollTimes, timezone),
    async poll(context, signal) {
      const {hostedCall, facts} = await open(context, hosted)
      return hostedCall.accept(await hosted.hosts.call('poll', facts, hostedCall.services, signal))
    },
  }
}

function listening(hosted: HostedType): Trigger {
  return {
    kind: 'listen',
    async listen(context, listener, signal) {
      const {hostedCall, facts} = await open(context, hosted)
      const report = await hosted.hosts.call(
        'listen',
        facts,
        {
          ...hostedCall.services,
          listening: () => listener.ready(),
          emit: ({key, awaitsEnd, ...emitted}) => listener.emit(hostedCall.accept(emitted) ?? [], {key, awaitsEnd}),
          emitFailure: (error) => listener.fail(error),
        },
        signal,
      )
      hostedCall.accept(report)
    },
  }
}

function called(hosted: HostedType): Trigger {
  const hook = (wish: 'register' | 'unregister') => async (context: TriggerContext, signal: AbortSignal) => {
    const {hostedCall, facts} = await open(context, hosted)
    for (const webhook of Object.keys(facts.webhookUrls)) {
      const memory = hostedCall.current()
      hostedCall.accept(await hosted.hosts.call('hook', {...facts, memory, webhook, wish}, hostedCall.services, signal))
    }
  }
  return {
    kind: 'call',
    endpoints: (node, _parameters, workflowId) =>
      webhooksOf(hosted.describe(node), workflowId).map(({method, path}) => ({base: 'webhook', method, path})),
    registration: {register: hook('register'), unregister: hook('unregister')},
    callsOut: true,
    receive: (context) => receive(context, hosted),
  }
}

async function receive(context: CallContext, hosted: HostedType): Promise<Reception> {
  const {method, url, ip, headers, params, query} = context.call
  const body = await context.call.body({raw: 'also'})
  const {hostedCall, facts} = await open(context, hosted, body.json)
  const candidates = webhooksOf(hosted.describe(context.node), facts.workflow.id).filter(
    (each) => each.method === method,
  )
  const {name = '', fields = {}} = candidates.find(({path}) => url.endsWith(`/${path}`)) ?? {}
  const request = {webhook: name, method, url, ip, headers, params, query, body}
  const report = await inTime(context, hosted, (overdue) =>
    hosted.hosts.call(
      'webhook',
      {...facts, request},
      {...hostedCall.services, ...triggerSubNodes(context, hostedCall, overdue)},
      overdue,
    ),
  )
  const items = hostedCall.accept(report)
  const {response, answer} = report
  if (items) return {kind: 'run', items, reply: response ? {mode: 'onReceived', response} : replyOf(fields, answer)}
  if (response) return {kind: 'answer', response}
  return {
    kind: 'answer',
    response: valueResponse(200, answer === undefined ? {message: 'Webhook call received'} : answer),
  }
}

/** Services call again after a 503. */
export async function inTime<T>(
  {node}: TriggerContext,
  {hosts, log}: Hosting,
  work: (overdue: AbortSignal) => Promise<T>,
): Promise<T> {
  const message = `The trigger "${node.name}" did not answer within ${hosts.timeoutMs / 1000} seconds`
  const deadline = new AbortController()
  const timer = setTimeout(
    () => deadline.abort(new DOMException(message, 'TimeoutError')),
    Math.min(hosts.timeoutMs, MAX_TIMER_MS),
  )
  try {
    return await work(deadline.signal)
  } catch (cause) {
    if (!deadline.signal.aborted) throw cause
    log.warn(message)
    throw new BatonError('unavailable', 'trigger-overdue', message, {cause})
  } finally {
    clearTimeout(timer)
  }
}

function replyOf({responseMode, responseCode, responseData}: JsonObject, answer: Json | undefined): ReplyPlan {
  const status = Number(responseCode) || 200
  if (responseMode === 'responseNode' || responseMode === 'streaming') return {mode: responseMode}
  if (responseMode === 'lastNode') {
    const kinds = ['allEntries', 'firstEntryBinary', 'noData'] as const
    return {
      mode: 'lastNode',
      status,
      headers: {},
      data: kinds.find((kind) => kind === responseData) ?? 'firstEntryJson',
    }
  }
  if (responseData === 'noData') return {mode: 'onReceived', response: {status, headers: {}}}
  // n8n answers with the name of this setting's default, and services look only at the status.
  return {mode: 'onReceived', response: valueResponse(status, answer ?? (responseData || 'firstEntryJson'))}
}
