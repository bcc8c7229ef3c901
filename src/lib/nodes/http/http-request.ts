import {NodeOperationError, toRunError} from '../../engine/errors.js'
import {repaired} from '../../engine/lineage.js'
import type {NodeContext, NodeNeeds, NodeResult, NodeType} from '../../engine/node-type.js'
import {isExpression} from '../../expressions/template.js'
import {type Call, sendCall} from '../../outbound/call.js'
import {readText} from '../../outbound/client.js'
import type {Tls} from '../../outbound/dial.js'
import {requestEffect} from '../../outbound/effect.js'
import {statusError} from '../../outbound/errors.js'
import {withoutSecretHeaders} from '../../outbound/headers.js'
import {withoutSentSecrets} from '../../outbound/sent-secrets.js'
import {type Refusal, transcriptOf} from '../../outbound/transcript.js'
import {sleep} from '../../support/clock.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import {asPem} from '../../support/pem.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {defineNode, defineVersions} from '../define-node.js'
import {CREDENTIAL_HINT, type Packages} from '../packages.js'
import {tolerate} from '../shared/each-item.js'
import {missing} from '../shared/parameters.js'
import {isGenericCredential, withCredential} from './authentication.js'
import {LEGACY_CREDENTIALS, legacyOrderOf, legacyParameters} from './legacy-parameters.js'
import {PER_PAGE, paginate} from './pagination.js'
import {credentialTypeOf, type Order, orderOf, parameters} from './parameters.js'
import {type Answer, itemsOf, read} from './reading.js'

/** Items are requested side by side, as in n8n, but not so many that sockets run out. */
const MAX_IN_FLIGHT = 256

const type = 'n8n-nodes-base.httpRequest'
const issues = (node: WorkflowNode): string[] => missing(node, 'url')

/** `packages` gives the credential types that are not baton's own. */
export function httpRequest(packages?: Packages): NodeType {
  const unsupported = (node: WorkflowNode): Promise<string[]> => unsupportedIn(node, packages)
  return defineVersions(
    defineNode({
      type,
      versions: [3, 4, 4.1, 4.2, 4.3, 4.4, 4.5],
      parameters,
      verbatim: PER_PAGE,
      isBrief: true,
      issues,
      needs,
      unsupported,
      rehearse: (given, item, {typeVersion}) => orderOf(given, item, typeVersion),
      run: (context) => requestAll(context, (given, item) => orderOf(given, item, context.node.typeVersion), packages),
    }),
    defineNode({
      type,
      versions: [1, 2],
      parameters: legacyParameters,
      issues,
      unsupported,
      rehearse: legacyOrderOf,
      run: (context) => requestAll(context, legacyOrderOf, packages),
    }),
  )
}

function needs({parameters: given}: WorkflowNode): NodeNeeds {
  const {authentication = 'none', provideSslCertificates} = given
  const chosen = authentication !== 'none' && (LEGACY_CREDENTIALS[`${authentication}`] ?? credentialTypeOf(given))
  const types = [chosen, provideSslCertificates === true && 'httpSslAuth']
  return {
    credentialTypes: types.flatMap((each) => (each && typeof each === 'string' && !isExpression(each) ? each : [])),
  }
}

async function unsupportedIn({parameters: given}: WorkflowNode, packages: Packages | undefined): Promise<string[]> {
  const {authentication, options} = given
  const named = authentication === 'genericCredentialType' || authentication === 'predefinedCredentialType'
  const credential = `${credentialTypeOf(given) ?? ''}`
  const isUnknown = named && !isGenericCredential(credential) && !(await packages?.credential(credential))
  return [
    ...(isUnknown
      ? [credential ? `the credential type ${credential}; ${CREDENTIAL_HINT}` : 'a credential of no type']
      : []),
    ...(isJsonObject(options) && options.sendCredentialsOnCrossOriginRedirect
      ? ['sending credentials on a redirect to another origin']
      : []),
  ]
}

async function requestAll<P>(
  context: NodeContext<P>,
  toOrder: (given: P, item: Item) => Order,
  packages?: Packages,
): Promise<NodeResult> {
  const {items, host, node} = context
  const failure = (error: unknown, index: number): Item[] => {
    const {name, message, description, httpCode} = toRunError(tolerate(context, error, index), node)
    return [{json: {error: {message, name, description, httpCode, status: Number(httpCode) || undefined}}}]
  }
  const results: Promise<Item[]>[] = []
  for (const [index, item] of items.entries()) {
    if (host.isStopped) break
    let result: Promise<Item[]>
    try {
      const order = toOrder(context.parameters.forItem(index), item)
      const {batchSize = -1, batchInterval = 0} = order.batch ?? {}
      if (index > 0 && batchSize >= 0 && batchInterval > 0 && index % (batchSize || 1) === 0) {
        await sleep(host.clock, batchInterval, host.signal)
      }
      if (index >= MAX_IN_FLIGHT) await Promise.allSettled([results[index - MAX_IN_FLIGHT]])
      result = request(order, item, index, context, packages).catch((error) => failure(error, index))
    } catch (error) {
      result = Promise.resolve(failure(error, index))
    }
    // A failure is raised below, in the order of the items.
    result.catch(() => {})
    results.push(result)
  }
  await Promise.allSettled(results)
  const output: Item[] = []
  for (const [index, result] of results.entries()) {
    for (const made of await result) output.push(repaired(made, items[index]?.pairedItem))
  }
  return {outputs: [output]}
}

async function request(
  order: Order,
  item: Item,
  itemIndex: number,
  context: NodeContext<unknown>,
  packages?: Packages,
): Promise<Item[]> {
  const {node, host, effects} = context
  const {reading, credentialType, pagination} = order
  const certificate = order.hasCertificate
    ? tlsOf(await host.credentials.get(node, 'httpSslAuth', {itemIndex}))
    : undefined
  const first = certificate ? {...order.call, tls: {...order.call.tls, ...certificate}} : order.call
  const isPaged = pagination && pagination.paginationMode !== 'off'
  const fetch = async (call: Call, tolerated: readonly number[] = []): Promise<Answer> => {
    // A call whose credential is missing has not begun, and one whose credential is known has that masked in its label.
    const send = credentialType
      ? await withCredential(call, {type: credentialType, itemIndex}, context, packages)
      : () => sendCall(call, host)
    let refusal: Refusal | undefined
    const exchange = async (): Promise<Answer> => {
      const response = await send()
      const isFailure = response.status >= 300 && !reading.neverError && !tolerated.includes(response.status)
      if (isFailure) {
        const body = await readText(response)
        refusal = {status: response.status, headers: response.headers, body}
        throw statusError(response.status, withoutSentSecrets(body, transcriptOf(call).request))
      }
      const answer = await read(response, reading, host.files)
      // The answer is saved, and headers that the workflow has not asked for may hold a session's cookie.
      return isPaged || reading.fullResponse ? answer : {...answer, meta: {...answer.meta, headers: {}}}
    }
    return effects.perform(itemIndex, requestEffect(call.method, call.url), exchange).catch((error) => {
      if (!context.continueOnFail) effects.noteFailedRequest(transcriptOf(call, refusal), itemIndex)
      throw error
    })
  }
  if (!isPaged) return itemsOf(await fetch(first), reading, item)
  const pages = await paginate(first, pagination, {
    async fetch(call, tolerated) {
      const page = call.url.origin === first.url.origin ? call : await forAnotherOrigin(call, order, context, itemIndex)
      return fetch(page, tolerated)
    },
    evaluate: (expression, extras) => context.evaluate(expression, itemIndex, extras),
    signal: host.signal,
    readsText: reading.responseFormat === 'text',
  })
  return pages.flatMap((page) => itemsOf(page, reading, item))
}

/** A response chose this address, so it gets a credential only if that lists the domains that it may go to. */
async function forAnotherOrigin(
  call: Call,
  order: Order,
  {node, host}: NodeContext<unknown>,
  itemIndex: number,
): Promise<Call> {
  const credential = order.credentialType
    ? await host.credentials.get(node, order.credentialType, {itemIndex})
    : undefined
  if (credential?.allowedHttpRequestDomains === 'domains') return call
  if (!credential && !order.hasCertificate) return {...call, headers: withoutSecretHeaders(call.headers)}
  throw new NodeOperationError(`The next page is at another origin, ${call.url.origin}, which gets no credential`, {
    parameter: 'options.pagination',
    description: "If that host is trusted, list it among the credential's allowed domains.",
  })
}

function tlsOf({ca, cert, key, passphrase}: JsonObject): Tls {
  const pem = (field: unknown): string | undefined => (field ? asPem(`${field}`) : undefined)
  return {ca: pem(ca), cert: pem(cert), key: pem(key), passphrase: passphrase ? `${passphrase}` : undefined}
}
