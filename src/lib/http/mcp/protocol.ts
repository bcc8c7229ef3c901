import {Server} from '@modelcontextprotocol/sdk/server/index.js'
import {WebStandardStreamableHTTPServerTransport} from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js'
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js'
import {AjvJsonSchemaValidator} from '@modelcontextprotocol/sdk/validation/ajv'
import {z} from 'zod'
import type {CallerResponse} from '../../engine/host.js'
import {JSON_TYPE} from '../../engine/responses.js'
import type {OfferedTool, ToolOffer} from '../../engine/tool.js'
import {isJsonObject, type Json, type JsonObject} from '../../support/json.js'
import {VERSION} from '../../support/version.js'
import {checkedArguments} from './arguments.js'
import {failure} from './tool-calls.js'

export interface ToolServer {
  readonly name: string
  readonly offer: ToolOffer
  describe(tool: OfferedTool): Promise<string>
  call(tool: OfferedTool, input: JsonObject, requestId: string | number): Promise<CallToolResult>
}

/** The SDK would otherwise build one for each server. */
const jsonSchemaValidator = new AjvJsonSchemaValidator()
/** With the SDK's own schema here, malformed parameters would count as an internal error. It still checks them. */
const anyToolCall = z.looseObject({method: z.literal('tools/call')})

/** Answers one posted body. The SDK's server lives only that long, which is why any process can take the next. */
export async function answerMessage(tools: ToolServer, body: Json, protocolVersion?: string): Promise<CallerResponse> {
  const server = serverOf(tools, setArgumentsAside(body))
  const transport = new WebStandardStreamableHTTPServerTransport({enableJsonResponse: true})
  await server.connect(transport)
  try {
    const headers = {
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      ...(protocolVersion && {'mcp-protocol-version': protocolVersion}),
    }
    const request = new Request(tools.offer.messagesUrl, {method: 'POST', headers})
    const response = await transport.handleRequest(request, {parsedBody: body})
    const text = await response.text()
    return {status: response.status, headers: text ? {'content-type': JSON_TYPE} : {}, body: text}
  } finally {
    await server.close()
  }
}

/**
 * The SDK keeps a request until it is answered, and a call may be queued for long. So its arguments are taken out of the
 * body, which is left with a ticket for them. Gives the function that hands them over, once.
 */
function setArgumentsAside(body: Json): (ticket: unknown) => JsonObject {
  const aside = new Map<unknown, JsonObject>()
  for (const message of [body].flat()) {
    const params = isJsonObject(message) && message.method === 'tools/call' ? message.params : undefined
    if (!isJsonObject(params) || !isJsonObject(params.arguments)) continue
    const ticket = aside.size
    aside.set(ticket, params.arguments)
    params.arguments = {ticket}
  }
  return (ticket) => {
    const given = aside.get(ticket) ?? {}
    aside.delete(ticket)
    return given
  }
}

function serverOf(
  {name, offer: {tools, instructions}, describe, call}: ToolServer,
  argumentsFor: (ticket: unknown) => JsonObject,
): Server {
  const server = new Server({name, version: VERSION}, {capabilities: {tools: {}}, instructions, jsonSchemaValidator})
  // The SDK gives a cancelled request no reply, so a batch that cancels its own would never be answered.
  server.removeNotificationHandler('notifications/cancelled')
  const listed = async (tool: OfferedTool): Promise<Tool> => ({
    name: tool.name,
    description: await describe(tool),
    inputSchema: tool.inputSchema as Tool['inputSchema'],
  })
  server.setRequestHandler(ListToolsRequestSchema, async () => ({tools: await Promise.all(tools.map(listed))}))
  server.setRequestHandler(anyToolCall, (request, {requestId}) => {
    const {params} = CallToolRequestSchema.parse(request)
    const tool = tools.find((each) => each.name === params.name)
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `There is no tool "${params.name}"`)
    const checked = checkedArguments(tool, argumentsFor(params.arguments?.ticket))
    return 'fault' in checked ? failure(checked.fault) : call(tool, checked.input, requestId)
  })
  return server
}
