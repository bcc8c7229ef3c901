import {setTimeout as sleep} from 'node:timers/promises'
import {locate} from '../../../engine/errors.js'
import type {Item, RunError} from '../../../workflow/items.js'
import {isDisplayed, lookupIn} from '../../display.js'
import {Credential} from '../credentials.js'
import type {BaseFunctions} from '../functions.js'
import type {NodeCall} from '../node-call.js'
import {allParameters, readParameter} from '../parameters.js'
import {ItemRequest} from './item-request.js'
import {Planner} from './rules.js'

/** Items are requested side by side, as in n8n, but not so many that sockets run out. */
const MAX_IN_FLIGHT = 256

/** The setting that n8n adds to every declarative node. */
interface RequestSettings {
  readonly batching?: {readonly batch?: {readonly batchSize?: number; readonly batchInterval?: number}}
  readonly allowUnauthorizedCerts?: boolean
  readonly proxy?: string
  readonly timeout?: number
}

/** Runs a node that has no `execute`, by the `routing` rules of its parameters. */
export async function runRouting(call: NodeCall, functions: BaseFunctions): Promise<Item[][]> {
  const {node, inputs} = call.facts
  const credentialType = credentialTypeOf(call)
  const $credentials = credentialType && (await new Credential(call, credentialType).read())
  const settingsFor = (index: number): RequestSettings =>
    readParameter(call, 'requestOptions', index, {}) as RequestSettings
  const requestFor = async (index: number): Promise<Item[]> => {
    const roots = {$credentials, $version: node.typeVersion, $parameter: allParameters(call, index)}
    const plan = new Planner(call, index, roots).build()
    const {allowUnauthorizedCerts, proxy, timeout} = settingsFor(index)
    if (allowUnauthorizedCerts) plan.options.skipSslCertificateValidation = true
    Object.assign(plan.options, proxy ? {proxy} : {}, timeout ? {timeout} : {})
    return new ItemRequest(call, index, roots, credentialType, functions).run(plan)
  }

  const {batch} = settingsFor(0).batching ?? {}
  const {batchSize = 50, batchInterval = 1000} = batch ?? {batchSize: -1}
  const results: Promise<PromiseSettledResult<Item[]>[]>[] = []
  for (const index of (inputs[0] ?? []).keys()) {
    const startsBatch = index > 0 && batchSize >= 0 && index % (batchSize || 1) === 0
    if (startsBatch) await sleep(batchInterval, undefined, {signal: call.signal})
    await results[index - MAX_IN_FLIGHT]
    results.push(Promise.allSettled([requestFor(index)]))
  }
  const goesOn = (functions.continueOnFail as () => boolean)()
  const items = (await Promise.all(results)).flat().flatMap((result, item): Item[] => {
    if (result.status === 'fulfilled')
      return result.value.map((made) => ({...made, pairedItem: made.pairedItem ?? {item}}))
    if (!goesOn) throw locate(result.reason, {itemIndex: item})
    return [{json: {}, error: result.reason as RunError, pairedItem: {item}}]
  })
  return [items]
}

function credentialTypeOf(call: NodeCall): string | undefined {
  const {parameters, credentials: given} = call.facts.node
  const {credentials = []} = call.instance.description
  const shown = credentials.find((one) => isDisplayed(one, lookupIn(parameters, parameters), call.subject))
  return shown && (shown.required || given?.[shown.name]) ? shown.name : undefined
}
