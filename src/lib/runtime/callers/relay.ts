import {NodeOperationError} from '../../engine/errors.js'
import type {Caller, CallerResponse, Chunk, Files} from '../../engine/host.js'
import {jsonResponse} from '../../engine/responses.js'
import {isChatStream} from '../../nodes/chat/stream.js'
import type {CallerAddress} from '../../store/execution-row.js'
import {andThen, type MaybePromise} from '../../support/async.js'
import {messageOf} from '../../support/errors.js'
import type {Messages} from '../../transport/messages.js'
import type {BinaryData} from '../../workflow/items.js'
import {type Leaving, lastAnswer, lastWords, PUBLIC_ERROR} from './replies.js'
import {StreamSender} from './stream-sender.js'

/** Longer bodies go through the file store, since Redis drops a subscriber that falls behind. */
export const MAX_MESSAGE_LENGTH = 512 * 1024

/** Text that may have come through the file store. */
export async function textOf(body: string | BinaryData, files: Files): Promise<string> {
  return typeof body === 'string' ? body : (await files.read(body)).toString()
}

export const NO_CALLER: Caller = {isStreaming: false, respond() {}, sendChunk() {}}

/** An execution's end of the line to its caller, whom this or any other process may be holding. */
export class Relay implements Caller {
  private hasResponded = false
  private hasStreamed = false
  private held: {response?: CallerResponse} | undefined
  private readonly stream: StreamSender | undefined

  constructor(
    private readonly address: CallerAddress,
    private readonly messages: Messages,
    private readonly files: Files,
    private readonly maxBytes: number,
  ) {
    this.stream = address.reply.mode === 'streaming' ? new StreamSender(address, messages) : undefined
  }

  get isStreaming(): boolean {
    return this.stream !== undefined
  }

  /** Keeps a node's response until `finish`. Says whether this caller is one that a node responds to. */
  holdResponse(): boolean {
    if (this.address.reply.mode === 'responseNode') this.held = {}
    return this.held !== undefined
  }

  respond(response: CallerResponse): MaybePromise<void> {
    if (this.hasResponded || this.address.reply.mode !== 'responseNode') return
    return andThen(this.fit(response), (fitted) => {
      if (this.held) this.held.response = fitted
      else this.sendResponse(fitted)
    })
  }

  sendChunk(chunk: Chunk): MaybePromise<void> {
    this.hasStreamed ||= chunk.type === 'item'
    return this.stream?.send(chunk.type === 'error' ? {...chunk, content: PUBLIC_ERROR} : chunk)
  }

  /** Call it after the commit that ended or paused the execution. */
  async finish(leaving: Leaving): Promise<void> {
    if (this.held?.response && leaving.status === 'success') this.sendResponse(this.held.response)
    if (this.hasResponded) return
    const {processId, callId, reply} = this.address
    let {response, failure} = lastAnswer(reply, leaving)
    if (this.stream) {
      if (isChatStream(reply) && !this.hasStreamed) {
        for (const chunk of lastWords(leaving)) void this.stream.send(chunk)
      }
      return this.stream.end(failure)
    }
    try {
      response = await this.fit(response)
    } catch (error) {
      response = jsonResponse(500, {message: `Execution ${leaving.executionId} cannot answer: ${messageOf(error)}`})
    }
    if (reply.mode === 'tool') this.messages.send(processId, {type: 'mcp-response', callId, response})
    else this.messages.send(processId, {type: 'job-finished', callId, response})
  }

  private sendResponse(response: CallerResponse): void {
    const {processId, callId} = this.address
    this.hasResponded = true
    this.messages.send(processId, {type: 'respond-to-webhook', callId, response})
  }

  private fit(response: CallerResponse): MaybePromise<CallerResponse> {
    const {body} = response
    const text = typeof body === 'string' ? body : (body?.data ?? '')
    if (text.length <= MAX_MESSAGE_LENGTH) return response
    if (Buffer.byteLength(text) > this.maxBytes) {
      throw new NodeOperationError('The response is larger than N8N_WEBHOOK_RESPONSE_RELAY_SIZE_MAX allows')
    }
    if (this.messages.isSelf(this.address.processId)) return response
    const content = Buffer.from(text, typeof body === 'string' ? 'utf8' : 'base64')
    return this.files.write(content, {}).then((file) => ({...response, body: file, isSpooled: true}))
  }
}
