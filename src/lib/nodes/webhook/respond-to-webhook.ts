import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {CallerResponse, Chunk} from '../../engine/host.js'
import type {NodeContext, NodeResult} from '../../engine/node-type.js'
import {valueResponse} from '../../engine/responses.js'
import {andThen, type MaybePromise} from '../../support/async.js'
import {isJsonObject, type Json, type JsonObject, parseJson} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {BinaryData} from '../../workflow/items.js'
import {responseNodesTrigger, tell, textOf} from '../chat/saying.js'
import {defineNode} from '../define-node.js'
import {setField} from '../shared/fields.js'
import {anything, flag, text} from '../shared/parameters.js'
import {headersFrom, isValidHeader, responseHeaders, statusCode} from './response-options.js'

const SAMPLE = '{"myField":"value"}'

const schema = z.object({
  respondWith: z
    .enum(['allIncomingItems', 'binary', 'firstIncomingItem', 'json', 'jwt', 'noData', 'redirect', 'text'])
    .default('firstIncomingItem'),
  redirectURL: text(),
  responseBody: z.unknown().optional(),
  payload: anything(SAMPLE),
  responseDataSource: z.enum(['automatically', 'set']).default('automatically'),
  inputFieldName: text('data'),
  options: z
    .object({responseCode: statusCode.optional(), responseHeaders, responseKey: text(), enableStreaming: flag(true)})
    .prefault({}),
})

type Parameters = z.output<typeof schema>
type Context = NodeContext<Parameters>

const hasResponseOutput = ({typeVersion, parameters}: WorkflowNode): boolean =>
  typeVersion === 1.3 || (typeVersion > 1.3 && parameters.enableResponseOutput === true)

export const respondToWebhook = defineNode({
  type: 'n8n-nodes-base.respondToWebhook',
  versions: [1, 1.1, 1.2, 1.3, 1.4, 1.5],
  parameters: schema,
  readsParametersOnce: true,
  onlyResponds: true,
  ports: (node) => ({outputs: hasResponseOutput(node) ? 2 : 1}),
  run(context) {
    const {node, items, host, scope} = context
    const parameters = context.parameters.forItem(0)
    return andThen(bodyOf(parameters, context), (body) => {
      if (responseNodesTrigger(scope.workflow, scope.runData)) return respondInChat(body, context)
      const response = responseOf(body, parameters, context)
      const streams = host.caller.isStreaming && node.typeVersion >= 1.5 && parameters.options.enableStreaming
      const streaming = streams ? stream(body, parameters, context) : undefined
      const responding = andThen(streaming, () => host.caller.respond(response))
      return andThen(responding, () => {
        if (!hasResponseOutput(node)) return {outputs: [items]}
        const headers = headersFrom(parameters.options.responseHeaders) as JsonObject
        return {outputs: [items, [{json: {response: {body, headers, statusCode: response.status}}}]]}
      })
    })
  },
})

/** The node runs again once its message is delivered. As in n8n, its response output then stays empty. */
async function respondInChat(body: Json | undefined, context: Context): Promise<NodeResult> {
  const words = isJsonObject(body) ? (body.output ?? body.text ?? body.message) : undefined
  const text = words || typeof body !== 'object' ? textOf(words || body) : JSON.stringify(body, undefined, 2)
  return (!context.reply && (await tell(context, text))) || {outputs: [context.items]}
}

function bodyOf(parameters: Parameters, {items, host, node}: Context): MaybePromise<Json | undefined> {
  switch (parameters.respondWith) {
    case 'firstIncomingItem':
      return underKey(items[0]?.json, parameters.options.responseKey)
    case 'allIncomingItems':
      return underKey(
        items.map(({json}) => json),
        parameters.options.responseKey,
      )
    case 'text':
      return (parameters.responseBody ?? '') as Json
    case 'json':
      return asJson(Object.hasOwn(node.parameters, 'responseBody') ? parameters.responseBody : SAMPLE, 'responseBody')
    case 'jwt': {
      const claims = asJson(parameters.payload, 'payload')
      if (!isJsonObject(claims)) throw new NodeOperationError('The payload must be an object', {parameter: 'payload'})
      return Promise.all([import('./jwt.js'), host.credentials.get(node, 'jwtAuth')])
        .then(([{signToken}, credential]) => signToken(claims, credential, host.clock.now()))
        .then((token) => ({token}))
    }
    default:
      return undefined
  }
}

function underKey(value: Json | undefined, key: string): Json | undefined {
  if (!key) return value
  const wrapper: JsonObject = {}
  setField(wrapper, key, value)
  return wrapper
}

function asJson(value: unknown, parameter: string): Json | undefined {
  if (typeof value !== 'string') return value as Json | undefined
  const parsed = parseJson(value)
  if (parsed === undefined && value !== '') throw new NodeOperationError('The response is not valid JSON', {parameter})
  return parsed
}

function responseOf(body: Json | undefined, parameters: Parameters, context: Context): CallerResponse {
  const {respondWith, options} = parameters
  const status = options.responseCode ?? (respondWith === 'redirect' ? 307 : 200)
  const headers = options.responseHeaders && headersFrom(options.responseHeaders)
  if (respondWith === 'binary') {
    const file = fileToSend(parameters, context)
    return {status, headers: {'content-type': file.mimeType, ...headers}, body: file}
  }
  if (respondWith !== 'redirect') return valueResponse(status, body, headers)
  const location = parameters.redirectURL.replace(/[^\0-\x7f]+/g, encodeURI)
  isValidHeader('location', location)
  return valueResponse(status, undefined, {...headers, location})
}

function fileToSend({responseDataSource, inputFieldName}: Parameters, {items}: Context): BinaryData {
  const files = Object.entries(items[0]?.binary ?? {})
  const [, file] = files.find(([name]) => responseDataSource === 'automatically' || name === inputFieldName) ?? []
  if (file) return file
  const what = responseDataSource === 'set' ? `file called "${inputFieldName}"` : 'file'
  throw new NodeOperationError(`The first item has no ${what} to respond with`, {itemIndex: 0})
}

async function stream(
  body: Json | undefined,
  {respondWith}: Parameters,
  {node, items, runIndex, host}: Context,
): Promise<void> {
  const pieces =
    respondWith === 'allIncomingItems'
      ? items.map(({json}) => json)
      : [respondWith === 'firstIncomingItem' ? items[0]?.json : body]
  for (const [itemIndex, piece] of pieces.entries()) {
    if (host.isStopped) return
    if (piece === undefined) continue
    const metadata: Chunk['metadata'] = {
      nodeId: node.id,
      nodeName: node.name,
      itemIndex,
      runIndex,
      timestamp: host.clock.now(),
    }
    await host.caller.sendChunk({type: 'begin', metadata})
    await host.caller.sendChunk({
      type: 'item',
      content: typeof piece === 'string' ? piece : JSON.stringify(piece),
      metadata,
    })
    await host.caller.sendChunk({type: 'end', metadata})
  }
}
