import type {ServerResponse} from 'node:http'
import {ErrorCode, isInitializeRequest} from '@modelcontextprotocol/sdk/types.js'
import type {CallerResponse} from '../../engine/host.js'
import {jsonResponse} from '../../engine/responses.js'
import type {ToolOffer} from '../../engine/tool.js'
import type {Call, CallContext} from '../../engine/trigger.js'
import type {Version} from '../../runtime/workflows/versions.js'
import {deferred} from '../../support/async.js'
import type {Json} from '../../support/json.js'
import type {Cache} from '../../transport/cache.js'
import {HttpError} from '../refusals.js'
import {answerMessage, type ToolServer} from './protocol.js'
import {SessionStreams, type StreamParts} from './session-streams.js'
import {Sessions} from './sessions.js'
import {type ToolCallParts, ToolCalls} from './tool-calls.js'

/** A request that its trigger has let in. */
export interface McpRequest {
  readonly offer: ToolOffer
  readonly context: CallContext
  readonly version: Version
  readonly response: ServerResponse
  answer(response: CallerResponse): void
}

const ACCEPTED: CallerResponse = {status: 202, headers: {}}
/** The codes with which the SDK's own transports refuse a request. */
const BAD_REQUEST = -32000
const NO_SESSION = -32001

class Refusal extends HttpError {
  constructor(
    status: number,
    readonly code: number,
    message: string,
  ) {
    super(status, message)
  }
}

export interface McpParts extends StreamParts, ToolCallParts {
  readonly cache: Cache
}

/** MCP's two transports over HTTP, with sessions that all processes share. */
export class McpCalls {
  private readonly streams: SessionStreams
  private readonly toolCalls: ToolCalls

  constructor(private readonly parts: McpParts) {
    this.streams = new SessionStreams(parts)
    this.toolCalls = new ToolCalls(parts)
  }

  async serve(request: McpRequest): Promise<void> {
    const {call, node} = request.context
    const sessions = new Sessions(this.parts.cache, request.version.workflowId, node.name)
    const id = call.headers['mcp-session-id']?.toString()
    const {sessionId: streamId} = call.query
    try {
      if (call.method === 'GET' && !id) await this.streams.serve(request.response, sessions, request.offer.messagesUrl)
      else if (call.method === 'POST' && typeof streamId === 'string')
        await this.postToStream(request, sessions, streamId)
      else request.answer(await (id ? this.inSession(request, sessions, id) : this.initialize(request, sessions)))
    } catch (error) {
      if (!(error instanceof Refusal)) throw error
      const {status, code, message} = error
      request.answer(jsonResponse(status, {jsonrpc: '2.0', id: null, error: {code, message}}))
    }
  }

  private async initialize(request: McpRequest, sessions: Sessions): Promise<CallerResponse> {
    const {call} = request.context
    const body = call.method === 'POST' ? await bodyOf(call) : null
    if (![body].flat().some(isInitializeRequest)) {
      throw new Refusal(400, BAD_REQUEST, 'Only a valid "initialize" request may lack the Mcp-Session-Id header')
    }
    const answer = await answerMessage(this.toolServer(request), body)
    if (answer.status !== 200) return answer
    const session = {'mcp-session-id': await sessions.open(), 'access-control-expose-headers': 'mcp-session-id'}
    return {...answer, headers: {...answer.headers, ...session}}
  }

  private async inSession(request: McpRequest, sessions: Sessions, id: string): Promise<CallerResponse> {
    const {call} = request.context
    if (!(await sessions.use(id))) throw noSession()
    // The server never speaks first, so it offers no stream of its own.
    if (call.method === 'GET') return {status: 405, headers: {allow: 'POST, DELETE'}}
    if (call.method === 'DELETE') return sessions.end(id).then(() => ({status: 200, headers: {}}))
    return answerMessage(this.toolServer(request), await bodyOf(call), call.headers['mcp-protocol-version']?.toString())
  }

  /** A tool's call is accepted once its execution is stored. */
  private async postToStream(request: McpRequest, sessions: Sessions, id: string): Promise<void> {
    const holder = await sessions.holderOf(id)
    if (!holder) throw noSession()
    const admitted = deferred<undefined>()
    const tools = this.toolServer(request, () => admitted.resolve(undefined))
    const answering = answerMessage(tools, await bodyOf(request.context.call))
    const early = await Promise.race([answering, admitted.promise])
    request.answer(early && early.status >= 400 ? early : ACCEPTED)
    const {status, body} = await answering
    if (status === 200) await this.streams.reply(holder, id, `${body}`)
  }

  private toolServer({offer, context, version}: McpRequest, onAdmitted?: () => void): ToolServer {
    return {
      name: context.node.name,
      offer,
      describe: async ({description}) => `${await context.evaluate(description, {}).catch(() => description.slice(1))}`,
      call: (tool, input, requestId) => {
        const mcpToolCall = {toolName: tool.name, arguments: input, sourceNodeName: tool.node.name}
        const item = {json: {mcpToolCall, mcpMessageId: `${requestId}`}}
        const start = {node: context.node.name, items: [[item]]}
        return this.toolCalls.run({version, start, headers: context.call.headers}, tool, onAdmitted)
      },
    }
  }
}

function noSession(): Refusal {
  return new Refusal(404, NO_SESSION, 'Session not found')
}

async function bodyOf(call: Call): Promise<Json> {
  if (!/^application\/json\s*(;|$)/i.test(call.headers['content-type'] ?? '')) {
    throw new Refusal(415, BAD_REQUEST, 'The content type must be application/json')
  }
  const {json} = await call.body().catch((error: unknown) => {
    if (!(error instanceof HttpError) || error.status !== 422) throw error
    throw new Refusal(400, ErrorCode.ParseError, `Parse error: ${error.hint}`)
  })
  if (json === undefined) throw new Refusal(400, ErrorCode.ParseError, 'Parse error: the body is empty')
  return json
}
