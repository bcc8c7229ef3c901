import {randomUUID} from 'node:crypto'
import type {NodeType} from '../../engine/node-type.js'
import {jsonResponse} from '../../engine/responses.js'
import type {CallContext, Endpoint, Reception, ReplyPlan, RequestBody} from '../../engine/trigger.js'
import {isJsonObject, type JsonObject} from '../../support/json.js'
import type {WorkflowNode} from '../../workflow/definition.js'
import type {Item} from '../../workflow/items.js'
import {defineNode} from '../define-node.js'
import type {Packages} from '../packages.js'
import {accessNeeds, checkAccess, missingCredential} from '../webhook/access.js'
import {loadSession} from './memory.js'
import {CHAT_TRIGGER} from './saying.js'
import {CHAT_STREAM} from './stream.js'

const optionsOf = ({options}: JsonObject): JsonObject => (isJsonObject(options) ? options : {})

export const chatTrigger = (packages?: Packages): NodeType =>
  defineNode({
    type: CHAT_TRIGGER,
    versions: [1, 1.1, 1.2, 1.3, 1.4, 1.5],
    readsParametersOnce: true,
    trigger: {
      kind: 'call',
      isChat: true,
      itemFor: (json) => ({json: {action: 'sendMessage', sessionId: randomUUID(), ...json}}),
      endpoints: endpointsOf,
      receive: (context) => receive(context, packages),
    },
    ports: () => ({inputs: 0}),
    needs: ({parameters}) => accessNeeds(parameters.public && parameters.authentication),
    issues: (node) => (node.parameters.public ? missingCredential(node, node.parameters.authentication) : []),
    unsupported({parameters}) {
      const {public: isPublic, authentication = 'none'} = parameters
      const needsAccount = isPublic && authentication !== 'none' && authentication !== 'basicAuth'
      return needsAccount ? ['signing in with an n8n account'] : []
    },
    run: ({items}) => ({outputs: [items]}),
  })

/** A chat that is not public is reached only through the API. */
function endpointsOf({webhookId, id, name}: WorkflowNode, parameters: JsonObject): Endpoint[] {
  if (!parameters.public) return []
  const allowedOrigins = `${optionsOf(parameters).allowedOrigins ?? '*'}`
  const methods = parameters.mode === 'webhook' ? ['POST'] : ['POST', 'GET']
  return methods.map((method) => ({base: 'webhook', method, path: `${webhookId ?? id ?? name}/chat`, allowedOrigins}))
}

async function receive(context: CallContext, packages?: Packages): Promise<Reception> {
  const {call, node} = context
  const authentication = node.parameters.authentication === 'basicAuth' ? 'basicAuth' : 'none'
  const {refusal} = await checkAccess(context, {authentication})
  if (refusal) return {kind: 'answer', response: refusal}
  const parameters = await context.parameters()
  const options = optionsOf(parameters)
  if (call.method === 'GET') {
    const {chatPage} = await import('./page.js')
    return {kind: 'answer', response: chatPage(parameters.initialMessages, options, context.settings)}
  }
  const {json = {}, files, raw} = await call.body()
  if (raw || !isJsonObject(json)) {
    return {kind: 'answer', response: jsonResponse(400, {code: 400, message: 'A chat message must be a JSON object'})}
  }
  const asksForHistory = json.action === 'loadPreviousSession'
  if (asksForHistory && options.loadPreviousSession !== 'manually') {
    const data = options.loadPreviousSession === 'memory' ? await loadSession(context, json, packages) : []
    return {kind: 'answer', response: jsonResponse(200, {data})}
  }
  const reply = replyPlanOf(parameters)
  const item = files.length > 0 ? withFiles(json, files) : {json}
  return {kind: 'run', items: [[item]], reply, isRecorded: reply.mode === 'streaming' || reply.mode === 'chatSocket'}
}

function replyPlanOf(parameters: JsonObject): ReplyPlan {
  const mode = optionsOf(parameters).responseMode ?? (parameters.availableInChat ? 'streaming' : 'lastNode')
  if (mode === 'streaming') return CHAT_STREAM
  if (mode === 'responseNode') return {mode}
  if (mode === 'responseNodes') return {mode: 'chatSocket'}
  return {mode: 'lastNode', status: 200, headers: {}, data: 'firstEntryJson'}
}

function withFiles(fields: JsonObject, files: RequestBody['files']): Item {
  const named = files.map(({binary}, index) => [`data${index}`, binary] as const)
  const described = named.map(([binaryKey, {fileName, fileSize, fileExtension, fileType, mimeType}]) => ({
    fileName,
    fileSize,
    fileType,
    mimeType,
    fileExtension,
    binaryKey,
  }))
  return {json: {...fields, files: described}, binary: Object.fromEntries(named)}
}
