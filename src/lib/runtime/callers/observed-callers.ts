import type {Caller, CallerResponse, Chunk} from '../../engine/host.js'
import type {RunExecutionData} from '../../engine/run-object.js'
import {responseNodesTrigger} from '../../nodes/chat/saying.js'
import {andThen, type MaybePromise} from '../../support/async.js'
import type {Clock} from '../../support/clock.js'
import type {WorkflowDefinition} from '../../workflow/definition.js'
import type {Observer} from '../observe/events.js'

/** Tells an execution's observers of the chunks that its caller is sent. */
export class ObservedCaller implements Caller {
  constructor(
    private readonly caller: Caller,
    private readonly observe: Observer,
  ) {}

  get isStreaming(): boolean {
    return this.caller.isStreaming
  }

  respond(response: CallerResponse): MaybePromise<void> {
    return this.caller.respond(response)
  }

  sendChunk(chunk: Chunk): MaybePromise<void> {
    const observing = this.observe({type: 'chunk', chunk})
    return andThen(this.caller.sendChunk(chunk), () => observing)
  }
}

/** The caller of a chat run, who is only ever reached through live events, and so gets whatever a node says as chunks. */
export class ChatCaller implements Caller {
  /** The last message that was streamed, and by which node. */
  private streamed: {readonly nodeName: string; text: string} | undefined

  constructor(
    private readonly workflow: WorkflowDefinition,
    private readonly run: RunExecutionData,
    private readonly observe: Observer,
    private readonly clock: Clock,
  ) {}

  /** Where response nodes do the talking, a visitor would hear no other node. */
  get isStreaming(): boolean {
    return !responseNodesTrigger(this.workflow, this.run.resultData.runData)
  }

  /** A node that streams also responds, and one that follows an Agent often responds with its words. */
  respond({body}: CallerResponse): void {
    const nodeName = this.run.executionData.nodeExecutionStack[0]?.node ?? ''
    const isSaid = this.streamed?.nodeName === nodeName || this.streamed?.text === body
    if (!isSaid && typeof body === 'string' && body) {
      const runIndex = this.run.resultData.runData[nodeName]?.length ?? 0
      const metadata = {nodeName, runIndex, itemIndex: 0, timestamp: this.clock.now()}
      void this.sendChunk({type: 'begin', metadata})
      void this.sendChunk({type: 'item', content: body, metadata})
      void this.sendChunk({type: 'end', metadata})
    }
    this.streamed = undefined
  }

  sendChunk(chunk: Chunk): MaybePromise<void> {
    if (chunk.type === 'begin' || !this.streamed) this.streamed = {nodeName: chunk.metadata.nodeName, text: ''}
    if (chunk.type === 'item') this.streamed.text += chunk.content ?? ''
    return this.observe({type: 'chunk', chunk})
  }
}
