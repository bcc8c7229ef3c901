import {toRunError} from '../../engine/errors.js'
import {type Deferred, deferred, untilAborted} from '../../support/async.js'
import type {Item} from '../../workflow/items.js'
import type {Peer} from '../call-channel.js'
import type {ListenerServices, Report} from '../protocol.js'
import {baseFunctions} from './functions.js'
import type {NodeCall} from './node-call.js'

/** How long a node that pages through a backlog should go on before it leaves the rest to the next poll. */
const POLL_BUDGET_MS = 45_000

export async function poll(call: NodeCall): Promise<Report> {
  const functions = {
    ...baseFunctions(call),
    ...call.lacking('__emit', '__emitError'),
    getPollBudgetMs: () => POLL_BUDGET_MS,
  }
  return call.report(
    await call.invoke(call.instance.poll ?? (() => call.refuse('polling without a poll method')), functions),
  )
}

/** Registers one of the node's webhooks at its service, unless it is there already, or removes it. */
export async function hook(call: NodeCall, webhook: string, wish: 'register' | 'unregister'): Promise<Report> {
  const {webhookMethods, description} = call.instance
  const methods = webhookMethods?.[webhook]
  const functions = {
    ...baseFunctions(call),
    getWebhookName: () => webhook,
    getWebhookDescription: (name: string) => description.webhooks?.find((each) => each.name === name),
  }
  if (wish === 'unregister') await methods?.delete?.call(functions)
  else if (!(await methods?.checkExists?.call(functions))) await methods?.create?.call(functions)
  return call.report()
}

export async function listen(call: NodeCall, parent: Peer<ListenerServices>): Promise<Report> {
  const gaveUp = deferred()
  gaveUp.promise.catch(() => {})
  const emit = async (
    outputs: Item[][],
    answered?: Deferred<object>,
    ended?: Deferred<object>,
    key?: string,
  ): Promise<void> => {
    // Brokers are told that a message is dealt with only after its execution has ended.
    const hasSucceeded = await parent.call('emit', {
      ...call.report(outputs),
      key,
      awaitsEnd: Boolean(answered ?? ended),
    })
    const error = hasSucceeded ? undefined : {message: 'The execution did not succeed'}
    ended?.resolve({
      status: hasSucceeded ? 'success' : 'error',
      finished: hasSucceeded,
      data: {resultData: {error, runData: {}}},
    })
  }
  const functions = {
    ...baseFunctions(call),
    emit: (...args: Parameters<typeof emit>) => void emit(...args).catch(gaveUp.reject),
    emitError: gaveUp.reject,
    saveFailedExecution: (error: unknown) => void parent.call('emitFailure', toRunError(error)).catch(() => {}),
  }
  const listening = await call.invoke(
    call.instance.trigger ?? (() => call.refuse('a trigger without a trigger method')),
    functions,
  )
  try {
    await parent.call('listening', undefined)
    await untilAborted(parent.signal, gaveUp.promise)
  } finally {
    await Promise.allSettled([listening?.closeFunction?.(), ...call.cleanups.map(async (cleanup) => cleanup())])
  }
  return call.report()
}
