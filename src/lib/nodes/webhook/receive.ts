import {z} from 'zod'
import {NodeOperationError} from '../../engine/errors.js'
import type {CallerResponse} from '../../engine/host.js'
import {jsonResponse, valueResponse} from '../../engine/responses.js'
import type {CallContext, Reception, ReplyPlan, RequestBody} from '../../engine/trigger.js'
import type {JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {BinaryData, Item} from '../../workflow/items.js'
import {flag, text} from '../shared/parameters.js'
import {type Access, type AccessRules, checkAccess, isOpenToAll} from './access.js'
import {headersFrom, responseHeaders, statusCode} from './response-options.js'

const RESPOND_NODE = 'n8n-nodes-base.respondToWebhook'
const authentication = z.enum(['none', 'basicAuth', 'headerAuth', 'jwtAuth']).optional()

/** What a Webhook node and a Wait for a call have in common. */
const schema = z.object({
  authentication,
  incomingAuthentication: authentication,
  responseMode: z.enum(['onReceived', 'lastNode', 'responseNode', 'streaming']).default('onReceived'),
  responseCode: statusCode.default(200),
  responseData: z.enum(['allEntries', 'firstEntryJson', 'firstEntryBinary', 'noData']).default('firstEntryJson'),
  responseBinaryPropertyName: text('data'),
  options: z
    .object({
      binaryData: flag(false),
      binaryPropertyName: text(),
      rawBody: flag(false),
      ignoreBots: flag(false),
      ipWhitelist: text(),
      onlyRunIf: text(),
      noResponseBody: flag(false),
      responseData: z.unknown().optional(),
      responsePropertyName: z.string().optional(),
      responseContentType: text(),
      responseHeaders,
      responseCode: z
        .object({
          values: z
            .object({
              responseCode: z.literal('customCode').or(statusCode).default(200),
              customCode: statusCode.default(200),
            })
            .prefault({}),
        })
        .optional(),
    })
    .prefault({}),
})

type Parameters = z.output<typeof schema>

interface Setup extends AccessRules {
  readonly options: Parameters['options']
  readonly reply: ReplyPlan
  readonly present?: (response: CallerResponse) => CallerResponse
  /** Why no call can be served, if the workflow contradicts the node. */
  readonly mismatch?: string
}

/** Without expressions, a node's parameters are the same object for every call, and are looked at once. */
const setups = new WeakMap<JsonObject, Setup>()

function setupOf(parameters: JsonObject, context: CallContext): Setup {
  const {node} = context
  let setup = setups.get(parameters)
  if (!setup) {
    const {data, error} = schema.safeParse(parameters)
    if (!data) throw new NodeOperationError(`Node "${node.name}" is set up wrongly: ${z.prettifyError(error)}`)
    const {options} = data
    // In version 1, the name belongs to the option Binary File.
    if (isWebhookNode(node) && node.typeVersion === 1 && !options.binaryData) options.binaryPropertyName = ''
    setup = {
      authentication: (isWebhookNode(node) ? data.authentication : data.incomingAuthentication) ?? 'none',
      ipWhitelist: options.ipWhitelist,
      ignoreBots: options.ignoreBots,
      options,
      reply: replyPlanOf(data),
      present: data.responseMode === 'responseNode' ? addingHeaders(options) : undefined,
      mismatch: isWebhookNode(node) && node.typeVersion >= 2 ? mismatchOf(data.responseMode, context) : undefined,
    }
    setups.set(parameters, setup)
  }
  return setup
}

const isWebhookNode = ({type}: WorkflowNode): boolean => type === 'n8n-nodes-base.webhook'

/** Takes a call for a Webhook node or a Wait. Its item leaves by the output of this number. */
export async function receiveCall(context: CallContext, output = 0): Promise<Reception> {
  const {call, node} = context
  const pending = context.parameters()
  const setup = setupOf(pending instanceof Promise ? await pending : pending, context)
  const access: Access = isOpenToAll(setup) ? {} : await checkAccess(context, setup)
  if (access.refusal) return {kind: 'answer', response: access.refusal}
  if (setup.mismatch) return {kind: 'answer', response: jsonResponse(500, {code: 0, message: setup.mismatch})}

  const {options} = setup
  const raw = options.binaryData ? 'only' : options.rawBody ? 'also' : undefined
  const body = await call.body({raw})
  // Version 1 makes a file of a body only when it is told to.
  const file = raw || node.typeVersion > 1 ? body.raw : undefined
  const item: Item = {
    json: {
      headers: access.headers ?? call.headers,
      params: call.params,
      query: call.query,
      body: body.json ?? (raw === 'also' || (body.raw && !file) ? undefined : {}),
      webhookUrl: call.url,
      executionMode: 'production',
    },
  }
  if (access.claims) item.json.jwtPayload = access.claims
  if (body.files.length > 0) item.binary = nameParts(body.files, options.binaryPropertyName)
  else if (file) item.binary = {[(raw !== 'also' && options.binaryPropertyName) || 'data']: file}

  if (options.onlyRunIf && !(await context.evaluate(options.onlyRunIf, item.json))) {
    return {kind: 'answer', response: jsonResponse(200, {message: 'Webhook call received'})}
  }
  const items = output > 0 ? [...Array.from({length: output}, () => []), [item]] : [[item]]
  return {kind: 'run', items, reply: setup.reply, present: setup.present}
}

/** Files are named by their field, and numbered where a field has several. A chosen prefix numbers them all. */
function nameParts(files: RequestBody['files'], prefix: string): Record<string, BinaryData> {
  if (prefix) return Object.fromEntries(files.map(({binary}, position) => [`${prefix}${position}`, binary]))
  const counts = new Map<string, number>()
  for (const {field} of files) counts.set(field, (counts.get(field) ?? 0) + 1)
  const next = new Map<string, number>()
  const named = new Map<string, BinaryData>()
  for (const {field, binary} of files) {
    const stem = field.replace(/\[]$/, '')
    let name = counts.get(field) === 1 ? stem : undefined
    // Two fields can come to one name, as `a` twice and `a0` do, and neither file may be lost.
    while (name === undefined || named.has(name)) {
      const number = next.get(stem) ?? 0
      next.set(stem, number + 1)
      name = `${stem}${number}`
    }
    named.set(name, binary)
  }
  return Object.fromEntries(named)
}

function replyPlanOf({responseMode: mode, responseData: data, options, ...rest}: Parameters): ReplyPlan {
  if (mode === 'responseNode' || mode === 'streaming') return {mode}
  const chosen = options.responseCode?.values
  const status = chosen?.responseCode === 'customCode' ? chosen.customCode : (chosen?.responseCode ?? rest.responseCode)
  const headers = headersFrom(options.responseHeaders)
  if (mode === 'onReceived') {
    const body = options.noResponseBody ? undefined : options.responseData || {message: 'Workflow was started'}
    return {mode, response: valueResponse(status, body, headers)}
  }
  const property = data === 'firstEntryBinary' ? rest.responseBinaryPropertyName : options.responsePropertyName
  return {mode, status, headers, data, property, contentType: options.responseContentType || undefined}
}

/** The node's own headers go with what a Respond to Webhook node sends, which may replace them. */
function addingHeaders({responseHeaders}: Parameters['options']): Setup['present'] {
  const headers = responseHeaders && headersFrom(responseHeaders)
  return headers && ((response) => ({...response, headers: {...headers, ...response.headers}}))
}

function mismatchOf(mode: Parameters['responseMode'], {node, graph, scope}: CallContext): string | undefined {
  const reachable = graph.reachableFrom(node.name)
  const later = scope.workflow.nodes.filter(({name}) => reachable.has(name))
  const responders = later.filter(({type}) => type === RESPOND_NODE)
  if (mode === 'responseNode') return responders.length ? undefined : 'No Respond to Webhook node found in the workflow'
  // One that follows a Wait may be there for the caller who resumes it.
  const waits = later.filter(({parameters}) => parameters.responseMode === 'responseNode')
  const isUnused = ({name, disabled}: WorkflowNode): boolean =>
    !disabled && !waits.some((wait) => graph.reachableFrom(wait.name).has(name))
  return mode !== 'streaming' && responders.some(isUnused)
    ? 'Unused Respond to Webhook node found in the workflow'
    : undefined
}

/** What an operator's input looks like to the nodes that follow: the body of a call. */
export function asCall(body: JsonObject): Item {
  return {json: {headers: {}, params: {}, query: {}, body}}
}
